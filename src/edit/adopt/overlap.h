#pragma once

// Whether a Hive table's new files could repeat rows that an earlier run adopted.

#include <set>

#include "catalog/hive_table.h"
#include "edit/load/bookmark.h"
#include "edit/load/destination.h"
#include "input/sources.h"

namespace icekeel::edit {

/// The adopted files, by location, that the Hive table still lists, and those that it does not.
struct AdoptedFiles {
  std::set<std::string> listed;
  std::set<std::string> gone;
};

AdoptedFiles compare_with_listing(const Bookmark& bookmark, const std::vector<input::InputSource>& listed);

/// Once a file is gone, Hive may have rewritten its rows, under any name and in any folder. A new file is
/// then safe only in a partition that the Iceberg table has no rows in, or in a Hive partition that still has
/// all its adopted files, and at least one. Throws for any other.
void check_no_overlap(const Destination& destination, const catalog::HiveTable& hive,
                      const AdoptedFiles& adopted, const std::vector<table::PlacedFile>& added,
                      const Resources& resources);

}  // namespace icekeel::edit
