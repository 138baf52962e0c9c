#pragma once

// What this process has done to tables.

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel {

struct LedgerKey {
  /// "commit", "schema_change" or "repair".
  std::string kind;
  std::string catalog;
  std::string table;
  /// Empty but for a repair.
  std::string action;
  std::string outcome;

  auto operator<=>(const LedgerKey&) const = default;
};

struct LedgerEntry {
  std::int64_t count = 0;
  double seconds = 0;
};

/// Safe from many threads.
class Ledger {
 public:
  /// One that counts from now on. Call it before any other thread starts.
  static std::shared_ptr<Ledger> start(bool keeps_sources);

  std::map<LedgerKey, LedgerEntry> entries() const;
  /// The tables that were loaded since the last call, if it keeps them.
  std::vector<TableSource> take_sources();

 private:
  mutable std::mutex mutex_;
  std::map<LedgerKey, LedgerEntry> entries_;
  std::map<std::string, TableSource> sources_;
};

/// A table's `catalog` label: its catalog's name, or the folder that was named in its place.
std::string catalog_label(const TableName& name);

}  // namespace icekeel
