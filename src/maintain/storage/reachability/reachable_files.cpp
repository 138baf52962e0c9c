#include "maintain/storage/reachability/reachable_files.h"

#include "base/text.h"
#include "io/http/http.h"
#include "io/location.h"
#include "table/manifests.h"

namespace icekeel::maintain {
namespace {

/// "s3://bucket", or nothing for a local file.
std::string_view authority_of(std::string_view real_name) {
  const auto slashes = real_name.find("://");
  if (real_name.starts_with('/') || slashes == std::string_view::npos) return {};
  return real_name.substr(0, real_name.find('/', slashes + 3));
}

/// The object that Hadoop's file systems open for this name, since they drop doubled slashes.
std::string with_single_slashes(std::string_view real_name) {
  std::string path(real_name.substr(authority_of(real_name).size()));
  while (path.contains("//")) path = replace_all(path, "//", "/");
  return std::string(authority_of(real_name)) + path;
}

std::vector<io::SizedFile> live_files(const table::Table& table, const ManifestFile& manifest) {
  std::vector<io::SizedFile> files;
  table::for_each_stored_entry(table, manifest, table::spec_of(table, manifest), Details::skip,
                               [&](const ManifestEntry& entry) {
                                 if (entry.origin.is_live())
                                   files.push_back({entry.file.path, entry.file.size_bytes});
                               });
  return files;
}

}  // namespace

std::string RealNames::of(std::string_view location) {
  const std::string_view folder = io::parent_of(location);
  auto known = folders_.find(std::string(folder));
  if (known == folders_.end()) {
    // Hashed prefixes give nearly every file a folder of its own.
    constexpr std::size_t max_folders = 50'000;
    if (folders_.size() == max_folders) folders_.clear();
    std::string real =
        in_file("folder", folder, [&] { return store_->resolve(folder.empty() ? "." : folder); });
    known = folders_.emplace(folder, std::move(real)).first;
  }
  return io::child_of(known->second, io::base_name(location));
}

bool PlainFiles::has(const std::string& real_name) {
  constexpr std::int64_t worth_listing = 32;
  constexpr std::size_t max_folders = 200'000;
  const std::string_view folder = io::parent_of(real_name);
  if (questions_.size() == max_folders) questions_.clear();
  if (++questions_[analysis::hash_path(folder)] == worth_listing) {
    try {
      for (const io::ObjectInfo& object :
           store_->list_names(folder).value_or(std::vector<io::ObjectInfo>{})) {
        if (!object.is_link) listed_.insert(io::child_of(folder, object.name));
      }
    } catch (const Error&) {
      return false;  // A folder may let its files be read, and not be listed.
    }
  }
  return listed_.contains(real_name);
}

ReachableFiles::ReachableFiles(const table::Table& table, Resources resources, BeforeReading before_reading)
    : store_(table.store),
      resources_(std::move(resources)),
      before_reading_(std::move(before_reading)),
      names_(table.store),
      plain_files_(table.store, resources_.memory_bytes / 5),
      home_(store_->resolve(table.metadata.location)),
      files_(resources_.memory_bytes / 5),
      lost_last_names_(resources_.memory_bytes / 16) {}

void ReachableFiles::walk(const table::Table& table, std::span<const Snapshot* const> snapshots,
                          std::unordered_set<std::string>& read,
                          const std::function<void(const io::SizedFile&)>& visit) {
  const auto prepare = [&](const std::string& location, std::int64_t size_bytes = -1) {
    if (before_reading_) before_reading_(location);
    visit({location, size_bytes});
  };
  std::vector<const Snapshot*> unread;
  for (const Snapshot* snapshot : snapshots) {
    const std::string& list = snapshot->manifest_list;
    if (!list.empty() && !read.insert(list).second) continue;
    if (!list.empty()) prepare(list);
    for (const std::string& manifest : snapshot->inline_manifests) prepare(manifest);
    unread.push_back(snapshot);
  }
  std::vector<ManifestFile> manifests;
  table::request_workers(table, resources_.workers)
      .map_in_order(
          unread.size(),
          [&](std::size_t i) { return table::read_manifests(table, *unread[i], Summaries::skip); },
          [&](std::size_t i, std::vector<ManifestFile> listed) {
            if (listed.empty() && unread[i]->summary_count("total-data-files") > 0)
              fail_invalid("the manifest list {} is empty, and its snapshot counts data files",
                           unread[i]->manifest_list);
            for (ManifestFile& manifest : listed) {
              if (!read.insert(manifest.path).second) continue;
              prepare(manifest.path, manifest.length);
              manifests.push_back(std::move(manifest));
            }
            resources_.events.progress("Reading manifest lists", i + 1, unread.size());
          });
  const io::ReadAhead ahead = table::read_ahead(table, manifests);
  resources_.workers.map_in_order(
      manifests.size(), [&](std::size_t i) { return live_files(table, manifests[i]); },
      [&](std::size_t i, const std::vector<io::SizedFile>& files) {
        for (const io::SizedFile& file : files) visit(file);
        resources_.events.progress("Reading manifests", i + 1, manifests.size());
      });
}

void ReachableFiles::include_file(const std::string& location) {
  const std::string name = names_.of(location);
  if (!files_.insert(name)) return;
  if (!io::strip_folder(name, home_)) outside_.add({location});
  // Objects are not checked for existence, so also keep the names that an engine may normalize this one to.
  if (!authority_of(name).empty()) {
    files_.insert(with_single_slashes(name));
    if (name.contains('%')) files_.insert(io::url_unescape(name));
  }
  // A stat is cheap on local disk, where the file may also be a link to a file that no manifest names.
  bool is_found = authority_of(name) == authority_of(home_);
  if (is_found && name.starts_with('/') && !plain_files_.has(name)) {
    const auto object = in_file("file", location, [&] { return store_->stat(location); });
    if (object && object->is_link) files_.insert(store_->resolve(location));
    is_found = object.has_value();
  }
  if (is_found) return;
  lost_.add({location});
  lost_last_names_.insert(io::base_name(location));
}

void ReachableFiles::include(const table::Table& table, std::span<const Snapshot* const> snapshots) {
  walk(table, snapshots, read_, [&](const io::SizedFile& file) { include_file(file.location); });
}

void ReachableFiles::follow(const table::Table& table, const std::set<std::int64_t>& leaving) {
  const TableMetadata& metadata = table.metadata;
  std::vector<const Snapshot*> staying;
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (!leaving.contains(snapshot.id)) staying.push_back(&snapshot);
  }
  include(table, staying);
  for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *files) {
      if (!leaving.contains(file.snapshot_id)) include_file(file.path);
    }
  }
  metadata_names_ = {std::string(io::base_name(table.metadata_location)), "version-hint.text"};
  for (const MetadataLogEntry& entry : metadata.metadata_log)
    metadata_names_.emplace(io::base_name(entry.file));
}

bool ReachableFiles::uses(std::string_view location) {
  return metadata_names_.contains(io::base_name(location)) || files_.contains(names_.of(location));
}

bool ReachableFiles::has_missing_file_of_same_name(std::string_view location) const {
  return lost_last_names_.contains(io::base_name(location));
}

void ReachableFiles::for_each_unused(const table::Table& table, std::span<const Snapshot* const> snapshots,
                                     const std::function<void(const io::SizedFile&)>& visit) {
  std::unordered_set<std::string> read = read_;
  NameSet seen(resources_.memory_bytes / 16);
  walk(table, snapshots, read, [&](const io::SizedFile& file) {
    const std::string name = names_.of(file.location);
    if (!files_.contains(name) && seen.insert(name)) visit(file);
  });
}

std::vector<io::SizedFile> ReachableFiles::unused_of(const table::Table& table,
                                                     std::span<const Snapshot* const> snapshots) {
  std::vector<io::SizedFile> unused;
  for_each_unused(table, snapshots, [&](const io::SizedFile& file) { unused.push_back(file); });
  return unused;
}

std::size_t max_recorded_files(const Resources& resources) {
  // Each is held as a record, as its JSON and as its text.
  constexpr std::int64_t bytes_per_file = kib;
  return std::max<std::int64_t>(resources.memory_bytes / 2 / bytes_per_file, 1);
}

table::Table reload_same(const table::Table& table) {
  table::Table current = table::reload(table);
  const bool is_replaced = table.metadata.uuid && table.metadata.uuid != current.metadata.uuid;
  if (is_replaced || table.metadata.location != current.metadata.location) {
    throw Error(ErrorKind::io,
                is_replaced ? "the table was replaced by another table" : "its location has changed",
                "Run the command again.");
  }
  return current;
}

}  // namespace icekeel::maintain
