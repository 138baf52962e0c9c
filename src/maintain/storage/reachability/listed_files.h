#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "rows/spool.h"

namespace icekeel::maintain {

/// The files that a user's list names in some tables' locations, spooled to disk.
class ListedFiles {
 public:
  explicit ListedFiles(const std::vector<std::string>& table_locations);

  /// Ignores a file that is in none of the locations.
  void add(std::string_view location);
  /// Visits each file of one of the locations by its path from there, which has no leading slash.
  void for_each_in(const std::string& table_location,
                   const std::function<void(std::string_view)>& visit) const;

 private:
  /// The spill partition of each location.
  std::map<std::string, std::size_t, std::less<>> places_;
  rows::Spool paths_;
};

}  // namespace icekeel::maintain
