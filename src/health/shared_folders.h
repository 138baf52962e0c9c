#pragma once

#include <optional>
#include <span>
#include <string>

#include "health/plan.h"

namespace icekeel {

/// Where a table keeps its files.
struct TableHome {
  TableName name;
  std::optional<std::string> uuid;
  std::string location;
  /// Where its properties send new files instead.
  std::vector<std::string> other_folders;
};

TableHome home_of(const Table& table);

/// Drops the search for orphans, with a note, from each table whose folder holds or is another table's:
/// it would delete that table's files. Renaming a table and making a new one of its old name does this.
///
/// Every table in the catalogs of `planned` is looked at, whether or not it was planned. Those in `loaded`
/// are not loaded again.
void spare_shared_folders(std::span<Plan> plans, std::span<const TableSource> planned,
                          std::span<const TableHome> loaded, const Access& access, Workers& workers);

}  // namespace icekeel
