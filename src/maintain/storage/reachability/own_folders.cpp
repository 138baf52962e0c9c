#include "maintain/storage/reachability/own_folders.h"

#include <algorithm>

#include "catalog/other_formats.h"
#include "io/location.h"
#include "table/adopted_folders.h"
#include "table/folders.h"

namespace icekeel::maintain {
namespace {

/// Writers name folders for a partition, or for a hash in binary or hex.
bool is_writers_folder(std::string_view name) {
  constexpr std::size_t max_hash = 8;
  return name.contains('=') || name == "metadata" ||
         (name.size() <= max_hash && name.find_first_not_of("0123456789abcdef") == std::string_view::npos);
}

}  // namespace

OwnFolders::OwnFolders(const table::Table& table)
    : store_(table.store), names_(table.store), adopted_(table::adopted_folders(table)) {
  roots_.push_back(store_->resolve(table.metadata.location));
  for (const std::string& folder : catalog::configured_folders(table.metadata))
    roots_.push_back(store_->resolve(folder));
  std::ranges::sort(roots_, std::greater(), &std::string::size);
}

bool OwnFolders::hold(std::string_view location) {
  const std::string name = names_.of(location);
  const auto root = std::ranges::find_if(
      roots_, [&](const std::string& own) { return io::strip_folder(name, own).has_value(); });
  return root != roots_.end() && !is_adopted(location) && !is_in_inner_table(io::parent_of(name), *root);
}

bool OwnFolders::is_adopted(std::string_view location) {
  return !adopted_.empty() && table::find_enclosing(adopted_, names_.of(location));
}

bool OwnFolders::is_in_inner_table(std::string_view folder, const std::string& root) {
  // Some writers give each file a folder with a random name, and checking them all would cost too much.
  constexpr std::size_t max_folder_checks = 200;
  for (; folder.size() > root.size(); folder = io::parent_of(folder)) {
    if (is_writers_folder(io::base_name(folder))) continue;
    auto known = inner_tables_.find(std::string(folder));
    if (known == inner_tables_.end()) {
      if (inner_tables_.size() >= max_folder_checks) continue;
      known = inner_tables_
                  .emplace(folder,
                           catalog::find_enclosing_table(*store_, folder, io::parent_of(folder)).has_value())
                  .first;
    }
    if (known->second) return true;
  }
  return false;
}

}  // namespace icekeel::maintain
