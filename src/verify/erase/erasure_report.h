#pragma once

#include "base/invocation.h"
#include "base/json/fwd.h"
#include "verify/erase/residual_copies.h"

namespace icekeel::verify {

/// The places that still hold erased rows, and the commands that remove them.
struct ErasureReport {
  /// The id and commit time of each snapshot that holds the rows.
  std::vector<std::pair<std::string, std::int64_t>> snapshots;
  std::vector<std::string> tags;
  std::vector<std::string> branches;
  /// `copies.snapshots` is empty, since it would point into the table.
  ResidualCopies copies;
  /// In the order in which to run them.
  std::vector<std::string> commands;
  /// What those commands do not remove.
  std::vector<std::string> warnings;

  bool is_clear() const { return commands.empty() && warnings.empty() && copies.unreadable.empty(); }
};

/// Searches the table's storage for rows that match `where`.
ErasureReport report_erasure(const table::Table& table, const std::string& where,
                             const Invocation& invocation, const Resources& resources);

Json to_json(const ErasureReport& report);

}  // namespace icekeel::verify
