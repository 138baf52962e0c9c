#include "maintain/storage/reachability/listed_files.h"

#include "io/location.h"

namespace icekeel::maintain {
namespace {

std::string key_of(std::string_view folder) {
  std::string key = io::comparable(folder);
  if (key.ends_with('/')) key.pop_back();
  return key;
}

}  // namespace

ListedFiles::ListedFiles(const std::vector<std::string>& table_locations) : paths_(table_locations.size()) {
  for (const std::string& location : table_locations) places_.emplace(key_of(location), places_.size());
}

void ListedFiles::add(std::string_view location) {
  const std::string plain = io::comparable(location);
  const std::string_view whole = plain;
  for (auto slash = whole.find('/'); slash != std::string_view::npos; slash = whole.find('/', slash + 1)) {
    if (const auto place = places_.find(whole.substr(0, slash)); place != places_.end())
      paths_.add({whole.substr(slash + 1)}, place->second);
  }
}

void ListedFiles::for_each_in(const std::string& table_location,
                              const std::function<void(std::string_view)>& visit) const {
  paths_.for_each([&](const rows::Spool::Record& path) { visit(path.bytes); },
                  places_.at(key_of(table_location)));
}

}  // namespace icekeel::maintain
