#include "catalog/versions.h"

#include "base/error.h"
#include "catalog/table_folder.h"
#include "format/compression.h"
#include "format/limits.h"
#include "format/metadata_json.h"
#include "format/metadata_writer.h"
#include "io/location.h"

namespace icekeel {
namespace {

NewVersion prepare(std::string json, const Properties& properties) {
  NewVersion version{.bytes = wants_gzip_metadata(properties) ? gzip(json) : std::move(json)};
  version.file.size_bytes = std::ssize(version.bytes);
  version.file.metadata =
      with_context("the new metadata", [&] { return parse_table_metadata(version.bytes); });
  return version;
}

}  // namespace

std::string_view NewVersion::suffix() const {
  return is_gzip(bytes) ? ".gz.metadata.json" : ".metadata.json";
}

NewVersion first_version(const NewTable& table) {
  return prepare(write_first_metadata(table), table.properties);
}

NextVersion next_version(const Store& store, const TableChange& change, std::string_view logged_location) {
  std::string bytes;
  TableMetadata base = in_file("metadata file", change.base_location, [&] {
    bytes = store.read(change.base_location, limits::file_bytes);
    return parse_table_metadata(bytes);
  });
  if (auto unmet = find_unmet(change.requirements, base)) return {.conflict = *std::move(unmet)};
  NewVersion version = prepare(write_next_metadata(bytes, base, logged_location, change), base.properties);
  return {.version = std::move(version), .base = std::move(base)};
}

void check_location_is_free(const Store& store, const std::string& location, std::string_view root,
                            Vacancy vacancy) {
  for (std::string_view folder = location;; folder = parent_of(folder)) {
    if ((vacancy == Vacancy::required || folder != location) && is_table_folder(store, folder)) {
      throw Error(ErrorKind::usage, fmt::format("{} already holds a table's files", folder),
                  "Two tables must not share a folder. Choose another name or --location, or `icekeel "
                  "register` the table that is there.");
    }
    const auto below_root = strip_folder(parent_of(folder), root);
    if (root.empty() || !below_root || below_root->size() <= 1) return;
  }
}

}  // namespace icekeel
