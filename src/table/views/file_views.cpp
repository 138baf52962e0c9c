#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/json/json.h"
#include "base/text.h"
#include "table/manifests.h"
#include "table/views/producers.h"

namespace icekeel::table {
namespace {

/// Renders the entries of one table.
class FileRows {
 public:
  explicit FileRows(const ViewRequest& request) : request_(request) {
    // Statistics outlive their columns, so older schemas supply the types of dropped ones.
    for (const Schema& schema : request.table.metadata.schemas) {
      for (const Column& column : all_columns(schema)) types_[column.field->id] = &column.field->type;
    }
    for (const Column& column : all_columns(request.schema())) {
      types_[column.field->id] = &column.field->type;
      if (!column.field->type.is_nested()) leaves_.emplace(column.name(), column.field->id);
    }
    static const Type path{.kind = TypeKind::string};
    static const Type number{.kind = TypeKind::int64};
    types_[delete_file_path_id] = &path;
    for (const int id : {delete_position_id, row_id_field_id, last_updated_sequence_field_id})
      types_[id] = &number;
  }

  Json file_row(const ContentFile& file, const PartitionSpec& spec) const {
    Json row = data_file(file, spec);
    add(row, "readable_metrics", readable_metrics(file.details));
    return row;
  }

  Json entry_row(const ManifestEntry& entry, const PartitionSpec& spec) const {
    Json row = json_object(6);
    add(row, "status", std::to_underlying(entry.origin.status));
    add(row, "snapshot_id", request_.id_json(entry.origin.snapshot_id));
    add(row, "sequence_number", or_null(entry.origin.sequence_number));
    add(row, "file_sequence_number", or_null(entry.origin.file_sequence_number));
    add(row, "data_file", data_file(entry.file, spec));
    add(row, "readable_metrics", readable_metrics(entry.file.details));
    return row;
  }

 private:
  static Json statistic(int /*column*/, std::int64_t count) { return count; }

  Json statistic(int column, const std::string& bound) const {
    const auto type = types_.find(column);
    return type == types_.end() ? Json("0x" + to_hex(bound)) : bound_to_json(*type->second, bound);
  }

  template <typename Statistic>
  Json by_column(const std::optional<ByColumn<Statistic>>& statistics) const {
    if (!statistics) return nullptr;
    Json object = json_object(statistics->size());
    for (const auto& [id, value] : *statistics) add(object, std::to_string(id), statistic(id, value));
    return object;
  }

  Json data_file(const ContentFile& file, const PartitionSpec& spec) const {
    const FileDetails& details = file.details;
    Json row = json_object(22);
    add(row, "content", std::to_underlying(file.content));
    add(row, "file_path", file.path);
    add(row, "file_format", file.format);
    add(row, "spec_id", spec.id);
    add(row, "partition", partition_json(spec, file.partition));
    add(row, "record_count", file.record_count);
    add(row, "file_size_in_bytes", file.size_bytes);
    add(row, "column_sizes", by_column(details.column_sizes));
    add(row, "value_counts", by_column(details.value_counts));
    add(row, "null_value_counts", by_column(details.null_value_counts));
    add(row, "nan_value_counts", by_column(details.nan_value_counts));
    add(row, "lower_bounds", by_column(details.lower_bounds));
    add(row, "upper_bounds", by_column(details.upper_bounds));
    // Key metadata can hold the key that decrypts the file.
    add(row, "key_metadata", details.key_metadata ? Json("(hidden)") : Json());
    add(row, "split_offsets", or_null(details.split_offsets));
    add(row, "equality_ids", or_null(details.equality_ids));
    add(row, "sort_order_id", or_null(file.sort_order_id));
    add(row, "first_row_id", or_null(file.first_row_id));
    add(row, "referenced_data_file", or_null(file.referenced_data_file));
    add(row, "content_offset", or_null(file.content_offset));
    add(row, "content_size_in_bytes", or_null(file.content_size_bytes));
    return row;
  }

  Json readable_metrics(const FileDetails& details) const {
    Json columns = json_object(leaves_.size());
    for (const auto& [name, id] : leaves_) {
      const auto of = [&](const auto& statistics) {
        const auto* value = find_statistic(statistics, id);
        return value != nullptr ? statistic(id, *value) : Json();
      };
      Json metrics = json_object(6);
      add(metrics, "column_size", of(details.column_sizes));
      add(metrics, "value_count", of(details.value_counts));
      add(metrics, "null_value_count", of(details.null_value_counts));
      add(metrics, "nan_value_count", of(details.nan_value_counts));
      add(metrics, "lower_bound", of(details.lower_bounds));
      add(metrics, "upper_bound", of(details.upper_bounds));
      add(columns, name, std::move(metrics));
    }
    return columns;
  }

  const ViewRequest& request_;
  std::map<int, const Type*> types_;
  std::map<std::string, int> leaves_;
};

/// Rows go out one by one, so that a table of any size takes the memory of one manifest.
void emit_live_files(const ViewRequest& request, const std::vector<ManifestFile>& manifests,
                     const RowSink& sink) {
  const FileRows rows(request);
  const io::ReadAhead ahead = read_ahead(request.table, manifests);
  for (const ManifestFile& manifest : manifests) {
    const PartitionSpec spec = spec_of(request.table, manifest);
    for_each_entry(request.table, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
      if (entry.origin.is_live()) sink(rows.file_row(entry.file, spec));
    });
  }
}

}  // namespace

void produce_files(const ViewRequest& request, const RowSink& sink) {
  if (request.snapshot == nullptr) return;
  emit_live_files(request, read_manifests(request.table, *request.snapshot, Summaries::skip), sink);
}

void produce_all_files(const ViewRequest& request, const RowSink& sink) {
  std::vector<ManifestFile> manifests;
  std::unordered_set<std::string> seen;
  for (const Snapshot& snapshot : request.table.metadata.snapshots) {
    for_each_manifest(request.table, snapshot, Summaries::skip, [&](const ManifestFile& manifest) {
      if (seen.insert(manifest.path).second) manifests.push_back(manifest);
    });
  }
  emit_live_files(request, manifests, sink);
}

void produce_entries_of(const ViewRequest& request, const ManifestFile& manifest,
                        const std::function<bool(const ManifestEntry&)>& wants, const RowSink& sink) {
  const FileRows rows(request);
  const PartitionSpec spec = spec_of(request.table, manifest);
  for_each_entry(request.table, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
    if (wants(entry)) sink(rows.entry_row(entry, spec));
  });
}

void produce_entries(const ViewRequest& request, const RowSink& sink) {
  if (request.snapshot == nullptr) return;
  const FileRows rows(request);
  const auto manifests = read_manifests(request.table, *request.snapshot, Summaries::skip);
  const io::ReadAhead ahead = read_ahead(request.table, manifests);
  for (const ManifestFile& manifest : manifests) {
    const PartitionSpec spec = spec_of(request.table, manifest);
    for_each_entry(request.table, manifest, spec, Details::read,
                   [&](const ManifestEntry& entry) { sink(rows.entry_row(entry, spec)); });
  }
}

}  // namespace icekeel::table
