#include "table/table.h"

#include <filesystem>

#include "base/text.h"
#include "catalog/table_folder.h"
#include "format/history.h"
#include "io/location.h"
#include "table/activity.h"

namespace icekeel::table {
namespace {

/// Null for a metadata file.
std::shared_ptr<const catalog::TableOperations> operations_of_path(const std::string& location,
                                                                   const catalog::Access& access) {
  const auto store = catalog::typed_location_store(access, location);
  const auto object = in_file("table", location, [&] { return store->stat(location); });
  if (!object) {
    throw Error(ErrorKind::not_found, fmt::format("{}: no such file or folder", location),
                "Name a table's folder or its metadata file; or, with --catalog, a table such as db.events.");
  }
  return object->is_folder ? catalog::open_table_folder(access, location) : nullptr;
}

std::string newer_metadata(const Table& table, const catalog::Access& access) {
  if (table.name.catalog || table.metadata_location != table.name.text) return {};
  try {
    const std::string_view folder = io::parent_of(table.metadata_location);
    const catalog::MetadataFile newest = catalog::load_table_folder(
        *catalog::typed_location_store(access, folder), folder.empty() ? "." : folder, {});
    const std::string_view name = io::base_name(newest.location);
    return newest.metadata.uuid != table.metadata.uuid || name == io::base_name(table.metadata_location)
               ? ""
               : std::string(name);
  } catch (const Error& error) {
    return error.kind() == ErrorKind::invalid ? std::string(io::base_name(error.file())) : "";
  }
}

/// A copy still names the original's files, and would otherwise be diagnosed from those files silently.
void warn_if_copied(const Table& table, const catalog::Access& access) {
  const Snapshot* snapshot = table.metadata.current_snapshot();
  // A catalog gives the location as it was recorded.
  const auto here = io::local_path(table.name.catalog ? io::remap(table.metadata_location, access.remaps)
                                                      : table.metadata_location);
  if (snapshot == nullptr || !here) return;
  const auto named = io::local_path(io::remap(snapshot->manifest_list, access.remaps));
  if (!named) return;
  const auto beside = std::filesystem::path(*here).replace_filename(io::base_name(*named));
  std::error_code either_is_missing;
  if (std::filesystem::is_regular_file(beside, either_is_missing) &&
      !std::filesystem::equivalent(beside, *named, either_is_missing) &&
      std::filesystem::exists(*named, either_is_missing)) {
    access.events.warn(
        fmt::format("{} is a copy that still names the original's files, which are read instead. {}",
                    table.name.text, remap_advice(table, snapshot->manifest_list)));
  }
}

}  // namespace

const Snapshot* Table::head() const {
  if (branch == main_branch) return metadata.current_snapshot();
  const auto ref = metadata.refs.find(branch);
  if (ref != metadata.refs.end() && ref->second.is_branch) return resolve_ref(metadata, branch);
  throw Error(ErrorKind::not_found,
              ref == metadata.refs.end()
                  ? fmt::format("the table has no branch '{}'", branch)
                  : fmt::format("'{}' is a tag, and only a branch takes commits", branch),
              "`icekeel ref list` shows its branches.");
}

Table load_table(const TableSource& source, const catalog::Access& access) {
  if (source.failure) throw Error(*source.failure);
  ActivityScope observed({.kind = "load", .table = &source.name, .source = &source});
  catalog::MetadataFile file;
  std::shared_ptr<const catalog::TableOperations> operations = source.catalog;
  try {
    if (!operations) operations = operations_of_path(source.name.text, access);
    file = operations ? operations->load_table(source.name.id)
                      : catalog::read_metadata_file(*catalog::typed_location_store(access, source.name.text),
                                                    source.name.text);
  } catch (Error& error) {
    if (error.kind() == ErrorKind::not_found && error.next_step().empty()) {
      error.set_next_step(
          "If the warehouse was moved or copied, pass --remap OLD=NEW with its old and new folders.");
    }
    throw;
  }
  observed.outcome = "done";
  Table table{.name = source.name,
              .metadata_location = std::move(file.location),
              .metadata_bytes = file.size_bytes,
              .metadata = std::move(file.metadata),
              .store = file.store       ? file.store
                       : source.catalog ? source.catalog->store()
                                        : catalog::recorded_files_store(access),
              .operations = std::move(operations)};
  warn_if_copied(table, access);
  table.superseded_by = newer_metadata(table, access);
  return table;
}

Table at_version(const Table& table, catalog::MetadataFile file) {
  return {.name = table.name,
          .metadata_location = std::move(file.location),
          .metadata_bytes = file.size_bytes,
          .metadata = std::move(file.metadata),
          .store = table.store,
          .operations = table.operations,
          .branch = table.branch};
}

Table reload(const Table& table) {
  return table.operations ? at_version(table, table.operations->load_table(table.name.id)) : table;
}

Workers& request_workers(const Table& table, Workers& workers) {
  return table.store->is_remote(table.metadata.location) ? waiting_workers() : workers;
}

std::string remap_advice(const Table& table, std::string_view recorded) {
  const auto here = io::local_path(table.metadata_location);
  if (!here) return {};
  namespace fs = std::filesystem;
  std::error_code unreachable;
  fs::path folder = fs::absolute(*here, unreachable).lexically_normal().parent_path();
  if (!fs::is_regular_file(folder / io::base_name(recorded), unreachable)) return {};
  std::string_view old_folder = io::parent_of(recorded);
  if (io::base_name(old_folder) == "metadata" && folder.filename() == "metadata") {
    old_folder = io::parent_of(old_folder);
    folder = folder.parent_path();
  }
  return "To read the copy, pass --remap " + shell_quote(fmt::format("{}={}", old_folder, folder.string()));
}

}  // namespace icekeel::table
