#include "table/views/view.h"

#include "base/json/json.h"
#include "base/text.h"
#include "table/views/producers.h"

namespace icekeel::table {

const Schema& ViewRequest::schema() const {
  const bool has_own = is_time_travel && snapshot != nullptr && snapshot->schema_id;
  const Schema* own = has_own ? table.metadata.find_schema(*snapshot->schema_id) : nullptr;
  return own != nullptr ? *own : table.metadata.current_schema();
}

Json ViewRequest::id_json(std::optional<std::int64_t> snapshot_id) const {
  return or_null(table.metadata.id_text(snapshot_id));
}

std::span<const View> all_views() {
  static const std::vector<std::string> file_columns = {"content",      "partition",          "file_format",
                                                        "record_count", "file_size_in_bytes", "file_path"};
  static const std::vector<View> views = {
      {"schema", "columns, with their partitioning and sort order", {}, produce_schema},
      {"properties", "the table's properties", {}, produce_properties},
      {"snapshots",
       "every snapshot, with its summary",
       {"committed_at", "snapshot_id", "parent_id", "operation", "summary.added-data-files",
        "summary.added-records", "summary.total-records"},
       produce_snapshots},
      {"history", "when each snapshot became current", {}, produce_history},
      {"refs", "branches and tags", {}, produce_refs},
      {"manifests",
       "the snapshot's manifests",
       {"content", "length", "partition_spec_id", "added_snapshot_id", "added_data_files_count",
        "existing_data_files_count", "deleted_data_files_count", "added_delete_files_count", "path"},
       produce_manifests},
      {"files", "live data and delete files", file_columns, produce_files},
      {"entries",
       "manifest entries, deleted ones too",
       {"status", "snapshot_id", "sequence_number", "file_sequence_number", "data_file.content",
        "data_file.partition", "data_file.record_count", "data_file.file_path"},
       produce_entries},
      {"partitions",
       "files, rows and bytes of each partition",
       {"partition", "spec_id", "record_count", "file_count", "total_data_file_size_in_bytes",
        "position_delete_file_count", "equality_delete_file_count", "last_updated_at"},
       produce_partitions},
      {"all-files", "the files of every snapshot, once for each manifest that lists them", file_columns,
       produce_all_files},
      {"metadata-log", "earlier metadata files, and the current one", {}, produce_metadata_log},
  };
  return views;
}

const View& find_view(std::string_view name) {
  std::string wanted = replace_all(lowercase(name), "_", "-");
  if (wanted == "metadata-log-entries") wanted = "metadata-log";
  std::vector<std::string> names;
  for (const View& view : all_views()) {
    if (view.name == wanted) return view;
    names.emplace_back(view.name);
  }
  throw Error(ErrorKind::usage, fmt::format("'{}' is not a view", name), suggest_one_of(name, names));
}

}  // namespace icekeel::table
