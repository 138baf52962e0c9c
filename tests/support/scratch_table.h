#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json/json.h"
#include "edit/create.h"
#include "support/assertions.h"
#include "table/manifests.h"
#include "table/write/snapshot_change.h"

namespace icekeel {

/// The kind of catalog that a ScratchTable is created in.
enum class CatalogKind : std::uint8_t { sqlite, path };

/// A real catalog in a scratch folder, with one empty table. The data files committed to it are made up.
class ScratchTable {
 public:
  explicit ScratchTable(edit::TableDefinition definition = {}, CatalogKind kind = CatalogKind::path) {
    catalog::Access access{.catalog = folder_.path().string()};
    if (kind == CatalogKind::path) access.properties = {{"type", "hadoop"}, {"warehouse", access.catalog}};
    if (definition.columns.empty()) definition.columns = edit::parse_columns("id bigint, region string");
    catalog = catalog::open_or_create_catalog(access);
    first = edit::create_table(catalog, {{"db"}, "t"}, definition, {});
  }

  table::Table now() const { return table::reload(first); }
  Json json() const { return Json::parse(first.store->read(now().metadata_location, 1 << 30)); }
  /// Rewrites the current metadata file in place, as no writer may.
  void overwrite(const Json& metadata) const { first.store->put(now().metadata_location, metadata.dump()); }

  static table::CommitResult commit(const table::Table& base, const table::SnapshotChange& change,
                                    const Resources& resources = {}) {
    table::NewFiles files(base);
    return table::commit_snapshot(base, change, files, resources);
  }
  table::CommitResult append(std::vector<table::PlacedFile> files) const {
    return commit(now(), {.added = std::move(files)});
  }

  /// The entries of main that are live, by path.
  std::map<std::string, ManifestEntry> live() const {
    const table::Table table = now();
    std::map<std::string, ManifestEntry> entries;
    if (table.metadata.current_snapshot() == nullptr) return entries;
    for (const auto& manifest :
         table::read_manifests(table, *table.metadata.current_snapshot(), Summaries::skip)) {
      table::for_each_entry(table, manifest, table::spec_of(table, manifest), Details::read,
                            [&](const ManifestEntry& entry) {
                              if (entry.origin.is_live()) entries.emplace(entry.file.path, entry);
                            });
    }
    return entries;
  }

  int metadata_files_ending(std::string_view ending) const {
    int count = 0;
    for (const io::ObjectInfo& file : first.store->list(first.metadata.location + "/metadata"))
      count += file.name.ends_with(ending) ? 1 : 0;
    return count;
  }

 private:
  ScratchFolder folder_;

 public:
  std::shared_ptr<catalog::Catalog> catalog;
  table::Table first;
};

inline table::PlacedFile made_up_file(std::string path, std::int64_t records = 10,
                                      FileContent content = FileContent::data) {
  return {.file = {.content = content,
                   .path = std::move(path),
                   .format = "PARQUET",
                   .record_count = records,
                   .size_bytes = 100 * records}};
}

}  // namespace icekeel
