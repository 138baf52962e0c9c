#include "catalog/versions.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "catalog/other_formats.h"
#include "catalog/table_folder.h"
#include "format/compression.h"
#include "format/json/metadata_json.h"
#include "format/json/metadata_writer.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

NewVersion prepare(std::string json, const Properties& properties) {
  NewVersion version{.bytes = wants_gzip_metadata(properties) ? gzip(json) : std::move(json)};
  version.file.size_bytes = std::ssize(version.bytes);
  version.file.metadata =
      with_context("the new metadata", [&] { return parse_table_metadata(version.bytes); });
  return version;
}

/// Ignores empty folders and icekeel's own folders, which an interrupted run may leave, and the hidden files
/// that a desktop leaves.
bool is_foreign_content(const io::Store& store, const std::string& folder, const io::ObjectInfo& child) {
  if (!child.is_folder) return !child.name.starts_with('.');
  if (child.name == "_icekeel") return false;
  const std::string inner = io::child_of(folder, child.name);
  return std::ranges::any_of(store.list_first(inner, 1), [&](const io::ObjectInfo& below) {
    return is_foreign_content(store, inner, below);
  });
}

}  // namespace

std::string_view NewVersion::suffix() const {
  return is_gzip(bytes) ? ".gz.metadata.json" : ".metadata.json";
}

NewVersion first_version(const NewTable& table) {
  return prepare(write_first_metadata(table), table.properties);
}

NextVersion next_version(const io::Store& store, const TableChange& change,
                         std::string_view logged_location) {
  std::string bytes;
  TableMetadata base = in_file("metadata file", change.base_location, [&] {
    bytes = store.read(change.base_location, limits::file_bytes);
    return parse_table_metadata(bytes);
  });
  if (auto unmet = find_unmet(change.requirements, base)) return {.conflict = *std::move(unmet)};
  NewVersion version = prepare(write_next_metadata(bytes, base, logged_location, change), base.properties);
  return {.version = std::move(version), .base = std::move(base)};
}

void check_location_is_free(const io::Store& store, const std::string& location, std::string_view root,
                            EmptyFolder empty_folder) {
  const std::string_view from = empty_folder == EmptyFolder::required ? location : io::parent_of(location);
  if (const auto other = find_enclosing_table(store, from, root)) {
    throw Error(ErrorKind::usage,
                fmt::format("{} already holds a {}table's files", other->folder,
                            other->format == "Iceberg" ? "" : fmt::format("{} ", other->format)),
                other->format == "Iceberg"
                    ? "Two tables must not share a folder. Choose another name or --location, or `icekeel "
                      "register` the table that is there."
                    : "Two tables must not share a folder. Choose another name or --location.");
  }
  if (empty_folder == EmptyFolder::waived) return;
  for (const io::ObjectInfo& child : store.list_first(location, 1000)) {
    if (!is_foreign_content(store, location, child)) continue;
    throw Error(
        ErrorKind::usage, fmt::format("{} is not empty: it holds {}", location, child.name),
        "A table needs a folder of its own, since orphan removal deletes unused files. Choose another "
        "name or --location, and `icekeel load` any files from there.");
  }
}

}  // namespace icekeel::catalog
