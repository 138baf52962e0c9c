#pragma once

#include "base/invocation.h"
#include "base/json/fwd.h"
#include "verify/erase/residual_copies.h"

namespace icekeel::verify {

/// What still holds rows that were erased, and how to remove it.
struct ErasureReport {
  /// Each id, with its commit time.
  std::vector<std::pair<std::string, std::int64_t>> snapshots;
  std::vector<std::string> tags;
  std::vector<std::string> branches;
  /// Its `snapshots` are empty, since they would point into the table.
  ResidualCopies copies;
  /// In the order to run them.
  std::vector<std::string> commands;
  /// What those commands do not see to.
  std::vector<std::string> warnings;

  bool is_clear() const { return commands.empty() && warnings.empty() && copies.unreadable.empty(); }
};

/// Searches the table's storage for rows that match `where`.
ErasureReport report_erasure(const table::Table& table, const std::string& where,
                             const Invocation& invocation, const Resources& resources);

Json to_json(const ErasureReport& report);

}  // namespace icekeel::verify
