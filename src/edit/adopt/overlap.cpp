#include "edit/adopt/overlap.h"

#include <algorithm>
#include <ranges>

#include "io/location.h"
#include "table/scan_planner.h"

namespace icekeel::edit {
namespace {

bool has_any_in(const std::set<std::string>& files, const std::string& folder) {
  const std::string prefix = folder + "/";
  const auto first = files.lower_bound(prefix);
  return first != files.end() && first->starts_with(prefix);
}

bool is_in_any(std::string_view file, const std::set<std::string, std::less<>>& folders) {
  for (auto slash = file.find('/'); slash != std::string_view::npos; slash = file.find('/', slash + 1)) {
    if (folders.contains(file.substr(0, slash))) return true;
  }
  return false;
}

}  // namespace

AdoptedFiles compare_with_listing(const Bookmark& bookmark, const std::vector<input::InputSource>& listed) {
  AdoptedFiles adopted;
  for (const JournalEntry& entry : bookmark.journal.entries) {
    for (LoadedInput& file : parse_inputs(entry.contents)) adopted.gone.insert(std::move(file.location));
  }
  for (const input::InputSource& source : listed)
    adopted.listed.insert(adopted.gone.extract(source.location));
  return adopted;
}

void check_no_overlap(const Destination& destination, const catalog::HiveTable& hive,
                      const AdoptedFiles& adopted, const std::vector<table::PlacedFile>& added,
                      const Resources& resources) {
  if (adopted.gone.empty()) return;
  const table::Table& table = destination.table;
  std::set<std::string, std::less<>> intact;
  for (const catalog::HivePartition& partition : hive.partitions) {
    std::string folder = table.store->resolve(partition.location);
    if (folder.ends_with('/')) folder.pop_back();
    if (has_any_in(adopted.listed, folder) && !has_any_in(adopted.gone, folder))
      intact.insert(std::move(folder));
  }
  std::map<PartitionKey, std::string> doubtful;
  for (const table::PlacedFile& placed : added) {
    if (!is_in_any(table.store->resolve(placed.file.path), intact))
      doubtful.emplace(placed.file.partition, placed.file.path);
  }
  if (doubtful.empty()) return;
  table::ScanPlanner planner(table, destination.head(), {}, resources.workers);
  for (auto tasks = planner.next_tasks(); !tasks.empty(); tasks = planner.next_tasks()) {
    for (const table::ScanTask& task : tasks) {
      // A file under another spec may hold rows of any partition.
      const auto found = task.data.spec_id == table.metadata.default_spec_id
                             ? doubtful.find(task.data.file.partition)
                             : doubtful.begin();
      if (found == doubtful.end()) continue;
      throw Error(ErrorKind::usage,
                  fmt::format("{} was adopted and is not among the Hive table's files, so the new file {} "
                              "may repeat its rows",
                              *adopted.gone.begin(), found->second),
                  "Delete that partition's rows from the Iceberg table, and run this again. If the rows are "
                  "new, pass --allow-overlap.");
    }
  }
}

}  // namespace icekeel::edit
