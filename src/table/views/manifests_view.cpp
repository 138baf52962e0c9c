#include "base/json/json.h"
#include "base/text.h"
#include "table/manifests.h"
#include "table/views/producers.h"

namespace icekeel::table {
namespace {

/// Text whatever the type, as in Spark.
Json bound_text(const PartitionField& field, const std::optional<std::string>& bytes) {
  if (!bytes) return nullptr;
  const auto value = decode_value(field.type, *bytes);
  return value ? to_string(field.transform, field.type, *value) : "0x" + to_hex(*bytes);
}

Json summaries_json(const ManifestFile& manifest, const PartitionSpec& spec) {
  Json summaries = Json::array();
  for (std::size_t i = 0; i < std::min(manifest.partitions.size(), spec.fields.size()); ++i) {
    const FieldSummary& summary = manifest.partitions[i];
    summaries.push_back({{"contains_null", summary.contains_null},
                         {"contains_nan", or_null(summary.contains_nan)},
                         {"lower_bound", bound_text(spec.fields[i], summary.lower_bound)},
                         {"upper_bound", bound_text(spec.fields[i], summary.upper_bound)}});
  }
  return summaries;
}

}  // namespace

void produce_manifests(const ViewRequest& request, const RowSink& sink) {
  if (request.snapshot == nullptr) return;
  for (const ManifestFile& manifest : read_manifests(request.table, *request.snapshot, Summaries::read)) {
    const auto count = [&](ManifestContent content, std::optional<std::int64_t> files) {
      return manifest.content == content ? or_null(files) : Json(0);
    };
    sink({{"content", std::to_underlying(manifest.content)},
          {"path", manifest.path},
          {"length", manifest.length},
          {"partition_spec_id", manifest.spec_id},
          {"added_snapshot_id", request.id_json(manifest.added_snapshot_id)},
          {"added_data_files_count", count(ManifestContent::data, manifest.added_files)},
          {"existing_data_files_count", count(ManifestContent::data, manifest.existing_files)},
          {"deleted_data_files_count", count(ManifestContent::data, manifest.deleted_files)},
          {"added_delete_files_count", count(ManifestContent::deletes, manifest.added_files)},
          {"existing_delete_files_count", count(ManifestContent::deletes, manifest.existing_files)},
          {"deleted_delete_files_count", count(ManifestContent::deletes, manifest.deleted_files)},
          {"added_rows_count", or_null(manifest.added_rows)},
          {"existing_rows_count", or_null(manifest.existing_rows)},
          {"deleted_rows_count", or_null(manifest.deleted_rows)},
          {"partition_summaries", summaries_json(manifest, spec_of(request.table, manifest))},
          {"sequence_number", manifest.sequence_number},
          {"min_sequence_number", manifest.min_sequence_number},
          {"first_row_id", or_null(manifest.first_row_id)}});
  }
}

}  // namespace icekeel::table
