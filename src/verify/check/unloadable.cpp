// Checking a table whose current metadata file cannot be read.

#include <algorithm>
#include <map>

#include "base/limits.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "verify/check/check.h"
#include "verify/check/file_check.h"

namespace icekeel::verify {
namespace {

struct Fallback {
  catalog::MetadataFile file;
  std::int64_t modified_ms = 0;
  /// Another metadata file has the same version number, so one of them lost a commit race and was never
  /// current.
  bool has_duplicate_version = false;
};

std::optional<Fallback> newest_readable(const io::Store& store, const std::string& broken) {
  const std::string_view folder = io::parent_of(broken);
  const auto broken_version = catalog::any_version(io::base_name(broken));
  const auto version_of = [](const io::ObjectInfo& file) { return catalog::any_version(file.name); };
  std::vector<io::ObjectInfo> files = in_file("folder", folder, [&] { return store.list(folder); });
  // Any other file with the broken file's version number, or a later one, was never committed.
  std::erase_if(files, [&](const io::ObjectInfo& file) {
    return !version_of(file) || (broken_version && version_of(file) >= broken_version);
  });
  std::ranges::sort(files, std::greater(), [&](const io::ObjectInfo& file) {
    return std::pair(version_of(file), file.modified_ms);
  });
  for (const io::ObjectInfo& file : files) {
    try {
      return Fallback{catalog::read_metadata_file(store, io::child_of(folder, file.name)), file.modified_ms,
                      std::ranges::count(files, version_of(file), version_of) > 1};
    } catch (const Error& error) {
      if (!shows_damage(error)) throw;
    }
  }
  return std::nullopt;
}

/// The rows that later commits added, according to their surviving manifest lists. Unknown if one of those is
/// damaged.
std::optional<std::int64_t> rows_added_since(const io::Store& store, const table::Table& table,
                                             std::int64_t modified_ms) {
  const std::string_view folder = io::parent_of(table.metadata_location);
  const TableMetadata& metadata = table.metadata;
  std::map<std::string, std::optional<std::int64_t>> added;
  const auto note = [&](const ManifestFile& manifest) {
    const bool is_later =
        metadata.format_version == 1 || manifest.sequence_number > metadata.last_sequence_number;
    if (is_later && manifest.content == ManifestContent::data &&
        metadata.find_snapshot(manifest.added_snapshot_id) == nullptr)
      added[manifest.path] = manifest.added_rows;
  };
  try {
    for (const io::ObjectInfo& file : store.list(folder)) {
      if (!file.name.starts_with("snap-") || file.modified_ms < modified_ms) continue;
      for_each_manifest(store.read(io::child_of(folder, file.name), limits::file_bytes), Summaries::skip,
                        note);
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  std::int64_t rows = 0;
  for (const auto& [path, count] : added) {
    if (!count || *count < 0 || *count > limits::magnitude - rows) return std::nullopt;
    rows += *count;
  }
  return rows;
}

CheckReport check_unloadable(const table::TableSource& source, const Error& failure,
                             const catalog::Access& access, bool is_deep, const Resources& resources) {
  const auto store =
      source.catalog ? source.catalog->store() : catalog::typed_location_store(access, failure.file());
  CheckReport report{.name = source.name, .is_deep = is_deep};
  std::optional<std::int64_t> later_rows;
  if (auto fallback = newest_readable(*store, failure.file())) {
    const table::Table named{.name = source.name,
                             .store = source.catalog ? store : catalog::recorded_files_store(access)};
    const table::Table table = table::at_version(named, std::move(fallback->file));
    report = check_table(table, is_deep, resources);
    later_rows = rows_added_since(*store, table, fallback->modified_ms);
    report.notes.emplace_back(
        "Going back to the intact file loses every later commit: added rows disappear, and deleted rows "
        "return.");
    if (fallback->has_duplicate_version) {
      report.notes.emplace_back(
          "Another metadata file has the same version, and only one of them was committed. Inspect both.");
    }
  }
  report.loads = false;
  report.rows_at_stake =
      later_rows && report.rows_at_stake ? std::optional(*later_rows + *report.rows_at_stake) : std::nullopt;
  report.deletes_at_stake.reset();
  report.problems.insert(report.problems.begin(), {.kind = ProblemKind::broken_metadata,
                                                   .file = failure.file(),
                                                   .message = failure.what(),
                                                   .rows = later_rows});
  return report;
}

}  // namespace

CheckReport check_source(const table::TableSource& source, const catalog::Access& access, bool is_deep,
                         const Resources& resources) {
  std::optional<table::Table> table;
  try {
    table = table::load_table(source, access);
  } catch (const Error& error) {
    if (!shows_damage(error) || !catalog::is_metadata_name(io::base_name(error.file()))) throw;
    return check_unloadable(source, error, access, is_deep, resources);
  }
  return check_table(*table, is_deep, resources);
}

}  // namespace icekeel::verify
