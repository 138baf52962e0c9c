#include "maintain/storage/reachability/listing.h"

#include <algorithm>
#include <array>

#include "base/cancellation.h"
#include "base/text.h"
#include "catalog/other_formats.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "io/temporary_name.h"
#include "maintain/storage/reachability/name_set.h"
#include "table/folders.h"
#include "table/quarantine/records.h"

namespace icekeel::maintain {
namespace {

constexpr std::array<std::string_view, 5> iceberg_endings = {".parquet", ".orc", ".avro", ".puffin",
                                                             ".stats"};

std::vector<io::ObjectInfo> list_quickly(const io::Store& store, const std::string& folder) {
  auto objects = store.list_names(folder);
  if (!objects) return store.list_deep(folder);
  for (io::ObjectInfo& object : *objects) object.size_bytes = size_not_fetched;
  return *std::move(objects);
}

/// Whether orphan cleaners skip the object, or one of its parent folders.
bool is_hidden(const TableMetadata& table, const io::ObjectInfo& object) {
  if (!object.name.empty() && !table::is_hidden_name(object.name) && !object.name.contains('/')) return false;
  const std::vector<std::string> parts = split(object.name, '/');
  return std::ranges::any_of(parts, [&](const std::string& part) {
    const auto names_it = [&](const PartitionField& field) { return part.starts_with(field.name + "="); };
    const auto has_field = [&](const PartitionSpec& spec) {
      return std::ranges::any_of(spec.fields, names_it);
    };
    const bool is_folder = object.is_folder || &part != &parts.back();
    // Nothing else would ever remove what a killed run was writing.
    if (!is_folder && io::is_temporary_name(part)) return false;
    return part.empty() ||
           (table::is_hidden_name(part) && !(is_folder && std::ranges::any_of(table.specs, has_field)));
  });
}

/// Whether a hidden name is one of icekeel's folders, or a marker or checksum that nothing needs.
bool is_bookkeeping(const TableMetadata& table, std::string_view location) {
  const std::string_view name = io::base_name(location);
  return io::strip_folder(location, io::child_of(table.location, "_icekeel")) ||
         io::strip_folder(location, table::records_folder(table)) || name.ends_with(".crc") ||
         name == "_SUCCESS";
}

bool is_in_any(std::string_view location, const auto& folders) {
  return std::ranges::any_of(
      folders, [&](const std::string& folder) { return io::strip_folder(location, folder).has_value(); });
}

}  // namespace

TableListing::TableListing(const table::Table& table, const ListedFiles* listed, const Resources& resources)
    : content_folders_(catalog::content_folders(table.metadata)) {
  const std::string& location = table.metadata.location;
  if (listed == nullptr) {
    walk(table, {location}, resources.workers);
    return;
  }
  std::vector<std::string> walked = {catalog::default_metadata_folder(table.metadata)};
  if (const std::string configured = catalog::metadata_folder(table.metadata);
      io::strip_folder(configured, location) && !is_in_any(configured, walked))
    walked.push_back(configured);
  walk(table, walked, resources.workers);
  // An inventory of a versioned bucket names a file once for each version.
  NameSet seen(resources.memory_bytes / 16);
  listed->for_each_in(location, [&](std::string_view path) {
    ++files_from_list_;
    if (!is_in_any(io::child_of(location, path), walked) && seen.insert(path))
      add_listed(table.metadata, location, {.name = std::string(path), .size_bytes = size_not_fetched});
  });
}

void TableListing::walk(const table::Table& table, std::vector<std::string> folders, Workers& workers) {
  while (!folders.empty()) {
    std::vector<std::string> below;
    const auto list = [&](std::size_t i) {
      check_cancelled();
      return in_file("folder", folders[i], [&] { return list_quickly(*table.store, folders[i]); });
    };
    const auto take = [&](std::size_t i, const std::vector<io::ObjectInfo>& objects) {
      for (const io::ObjectInfo& object : objects) {
        if (add_listed(table.metadata, folders[i], object))
          below.push_back(io::child_of(folders[i], object.name));
      }
    };
    table::request_workers(table, workers).map_in_order(folders.size(), list, take);
    folders = std::move(below);
  }
}

bool TableListing::add_listed(const TableMetadata& table, const std::string& folder,
                              const io::ObjectInfo& object) {
  const std::string location = io::child_of(folder, object.name);
  if (!is_hidden(table, object)) {
    if (!object.is_link && !object.is_folder) files_.add({location, object.size_bytes, object.modified_ms});
    return !object.is_link && object.is_folder;
  }
  if (hidden_foreign_name_.empty() && !is_bookkeeping(table, location)) hidden_foreign_name_ = location;
  for (std::string_view part = location; part.size() > folder.size(); part = io::parent_of(part)) {
    // A Delta Lake or Hudi log at the table's own location is left over from a migration, which the owner has
    // confirmed.
    if (catalog::format_of_log(io::base_name(part)) &&
        io::strip_folder(io::parent_of(part), table.location) != "")
      other_formats_.emplace(io::parent_of(part));
  }
  return false;
}

bool TableListing::is_icebergs(std::string_view location) const {
  const std::string_view name = io::base_name(location);
  const bool has_ending =
      std::ranges::any_of(iceberg_endings, [&](std::string_view ending) { return name.ends_with(ending); });
  return (has_ending || catalog::is_metadata_name(name) || io::is_temporary_name(name)) &&
         is_in_any(location, content_folders_);
}

bool TableListing::is_in_other_format(std::string_view location) const {
  return is_in_any(location, other_formats_);
}

}  // namespace icekeel::maintain
