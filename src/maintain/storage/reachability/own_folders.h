#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "maintain/storage/reachability/reachable_files.h"

namespace icekeel::maintain {

/// Tests whether a file is in a table's own folders: under its location, or the folders that its properties
/// name, but not inside another table nested there. A file elsewhere was imported, and may belong to another
/// table. An adopted Hive table's folders are never the table's own.
class OwnFolders {
 public:
  explicit OwnFolders(const table::Table& table);
  bool hold(std::string_view location);
  bool is_adopted(std::string_view location);

 private:
  bool is_in_inner_table(std::string_view folder, const std::string& root);

  std::shared_ptr<const io::Store> store_;
  RealNames names_;
  /// Longest first.
  std::vector<std::string> roots_;
  std::vector<std::string> adopted_;
  std::unordered_map<std::string, bool> inner_tables_;
};

}  // namespace icekeel::maintain
