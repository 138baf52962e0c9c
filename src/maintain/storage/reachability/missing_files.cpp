#include "maintain/storage/reachability/missing_files.h"

#include <map>
#include <ranges>

#include "base/cancellation.h"
#include "io/location.h"
#include "maintain/storage/requests.h"

namespace icekeel::maintain {
namespace {

/// A listing costs as much as a dozen HEADs.
constexpr std::size_t min_files_to_list = 12;

std::map<std::string, io::ObjectInfo, std::less<>> list_by_name(const io::Store& store,
                                                                std::string_view folder) {
  std::map<std::string, io::ObjectInfo, std::less<>> listed;
  try {
    for (const io::ObjectInfo& object : in_file("folder", folder, [&] { return store.list(folder); }))
      listed.emplace(object.name, object);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied) throw;
  }
  return listed;
}

}  // namespace

std::vector<std::optional<io::ObjectInfo>> look_up(const table::Table& table,
                                                   std::span<const std::string> locations) {
  const io::Store& store = *table.store;
  std::map<std::string_view, std::vector<std::size_t>> by_folder;
  for (std::size_t i = 0; i < locations.size(); ++i) by_folder[io::parent_of(locations[i])].push_back(i);
  std::erase_if(by_folder, [&](const auto& folder) {
    return folder.second.size() < min_files_to_list || !store.is_remote(folder.first);
  });
  const std::vector<std::string_view> folders(std::from_range, std::views::keys(by_folder));
  std::vector<std::optional<io::ObjectInfo>> objects(locations.size());
  map_requests(
      store, table.metadata.location, folders.size(),
      [&](std::size_t i) { return list_by_name(store, folders[i]); },
      [&](std::size_t i, const auto& listed) {
        for (const std::size_t place : by_folder.at(folders[i])) {
          if (const auto found = listed.find(io::base_name(locations[place])); found != listed.end())
            objects[place] = found->second;
        }
      });
  std::vector<std::size_t> unlisted;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (!objects[i]) unlisted.push_back(i);
  }
  map_requests(
      store, table.metadata.location, unlisted.size(),
      [&](std::size_t i) {
        check_cancelled();
        return in_file("file", locations[unlisted[i]], [&] { return store.stat(locations[unlisted[i]]); });
      },
      [&](std::size_t i, std::optional<io::ObjectInfo> object) { objects[unlisted[i]] = std::move(object); });
  return objects;
}

std::vector<std::string> missing_objects(const table::Table& table, std::span<const io::SizedFile> files) {
  std::vector<std::string> locations;
  for (const io::SizedFile& file : files) {
    if (table.store->is_remote(file.location)) locations.push_back(file.location);
  }
  std::vector<std::string> missing;
  for (std::size_t i = 0; const auto& object : look_up(table, locations)) {
    if (!object) missing.push_back(locations[i]);
    ++i;
  }
  return missing;
}

}  // namespace icekeel::maintain
