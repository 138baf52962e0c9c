#include "repair/storage/missing_files.h"

#include <map>
#include <ranges>
#include <set>

#include "io/location.h"
#include "repair/storage/requests.h"

namespace icekeel {
namespace {

/// A listing costs as much as a dozen HEADs.
constexpr std::size_t fewest_files_to_list = 12;

using Folder = std::pair<std::string, std::vector<std::string>>;

std::vector<std::string> unlisted(const Store& store, Folder folder) {
  auto& [name, locations] = folder;
  if (locations.size() < fewest_files_to_list) return std::move(locations);
  std::set<std::string, std::less<>> listed;
  try {
    for (ObjectInfo& object : in_file("folder", name, [&] { return store.list(name); }))
      listed.insert(std::move(object.name));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied) throw;
  }
  std::erase_if(locations, [&](const std::string& location) { return listed.contains(base_name(location)); });
  return std::move(locations);
}

}  // namespace

std::vector<std::string> missing_objects(const Table& table, std::span<const SizedFile> files) {
  const Store& store = *table.store;
  std::map<std::string, std::vector<std::string>> by_folder;
  for (const SizedFile& file : files) {
    if (store.is_remote(file.location))
      by_folder[std::string(parent_of(file.location))].push_back(file.location);
  }
  std::vector<Folder> folders(std::from_range, by_folder | std::views::as_rvalue);
  std::vector<std::string> doubtful;
  map_requests(
      store, table.metadata.location, folders.size(),
      [&](std::size_t i) { return unlisted(store, std::move(folders[i])); },
      [&](std::size_t, const std::vector<std::string>& some) { doubtful.append_range(some); });
  std::vector<std::string> missing;
  map_requests(
      store, table.metadata.location, doubtful.size(),
      [&](std::size_t i) { return in_file("file", doubtful[i], [&] { return store.stat(doubtful[i]); }); },
      [&](std::size_t i, const std::optional<ObjectInfo>& object) {
        if (!object) missing.push_back(doubtful[i]);
      });
  return missing;
}

}  // namespace icekeel
