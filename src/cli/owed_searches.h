#pragma once

#include <mutex>
#include <set>
#include <string>

#include "cli/session.h"
#include "table/table.h"

namespace icekeel {

/// The tables whose last search for orphans did not end well, by the newest receipts. The search is a plan's
/// last step, so a table may be healthy by then, and nothing in the table itself says that it is owed one.
class OwedSearches {
 public:
  explicit OwedSearches(const Session& session) : session_(session) {}

  /// Safe from many threads. The first call reads the receipts, and stops at one that cannot be read.
  bool include(const Table& table);

 private:
  void read_receipts();

  const Session& session_;
  std::once_flag is_read_;
  std::set<std::string> table_uuids_;
};

}  // namespace icekeel
