#include "format/manifest/manifest_list.h"

#include "base/limits.h"
#include "format/avro/reader.h"

namespace icekeel::inline format {
namespace {

using avro::Shape;

namespace list_cell {
enum Index : std::uint8_t {
  path,
  length,
  spec_id,
  content,
  sequence_number,
  min_sequence_number,
  added_snapshot_id,
  added_files,
  existing_files,
  deleted_files,
  added_rows,
  existing_rows,
  deleted_rows,
  partitions,
  key_metadata,
  first_row_id,
  cell_count,
};
}  // namespace list_cell

std::vector<avro::Wanted> list_fields() {
  const avro::Wanted summary{.id = 508,
                             .names = {"field_summary"},
                             .shape = Shape::record,
                             .parts = {{509, {"contains_null"}, Shape::boolean, 0},
                                       {518, {"contains_nan"}, Shape::boolean, 1},
                                       {510, {"lower_bound"}, Shape::bytes, 2},
                                       {511, {"upper_bound"}, Shape::bytes, 3}}};
  return {
      {500, {"manifest_path"}, Shape::bytes, list_cell::path, true},
      {501, {"manifest_length"}, Shape::integer, list_cell::length, true},
      {502, {"partition_spec_id"}, Shape::integer, list_cell::spec_id, true},
      {517, {"content"}, Shape::integer, list_cell::content},
      {515, {"sequence_number"}, Shape::integer, list_cell::sequence_number},
      {516, {"min_sequence_number"}, Shape::integer, list_cell::min_sequence_number},
      {503, {"added_snapshot_id"}, Shape::integer, list_cell::added_snapshot_id},
      // Older Java, and so Athena, uses the second name of each of these three.
      {504, {"added_files_count", "added_data_files_count"}, Shape::integer, list_cell::added_files},
      {505, {"existing_files_count", "existing_data_files_count"}, Shape::integer, list_cell::existing_files},
      {506, {"deleted_files_count", "deleted_data_files_count"}, Shape::integer, list_cell::deleted_files},
      {512, {"added_rows_count"}, Shape::integer, list_cell::added_rows},
      {513, {"existing_rows_count"}, Shape::integer, list_cell::existing_rows},
      {514, {"deleted_rows_count"}, Shape::integer, list_cell::deleted_rows},
      {507, {"partitions"}, Shape::list, list_cell::partitions, false, {summary}},
      {519, {"key_metadata"}, Shape::bytes, list_cell::key_metadata},
      {520, {"first_row_id"}, Shape::integer, list_cell::first_row_id},
  };
}

/// An impossible count is treated as absent.
std::optional<std::int64_t> count(const avro::Reader& row, list_cell::Index cell) {
  const auto number = row.optional_integer(cell);
  return number && *number >= 0 && *number <= limits::magnitude ? number : std::nullopt;
}

std::int64_t or_zero(const avro::Reader& row, list_cell::Index cell, std::int64_t most,
                     std::string_view name) {
  return avro::in_range(row.optional_integer(cell).value_or(0), 0, most, name);
}

FieldSummary to_summary(const avro::ItemCells& cells) {
  return {.contains_null = cells[0].is_null() || cells[0].integer != 0,
          .contains_nan = cells[1].is_null() ? std::nullopt : std::optional(cells[1].integer != 0),
          .lower_bound = avro::optional_bytes(cells[2]),
          .upper_bound = avro::optional_bytes(cells[3])};
}

void read_row(const avro::Reader& row, ManifestFile& manifest) {
  manifest.path = avro::required(row[list_cell::path], "manifest_path").bytes;
  manifest.length = or_zero(row, list_cell::length, limits::magnitude, "manifest_length");
  manifest.spec_id =
      avro::to_int(avro::required(row[list_cell::spec_id], "partition_spec_id").integer, "partition_spec_id");
  manifest.content = static_cast<ManifestContent>(or_zero(row, list_cell::content, 1, "content"));
  manifest.sequence_number = or_zero(row, list_cell::sequence_number, limits::magnitude, "sequence_number");
  manifest.min_sequence_number = count(row, list_cell::min_sequence_number).value_or(0);
  manifest.added_snapshot_id = row.optional_integer(list_cell::added_snapshot_id);
  manifest.added_files = count(row, list_cell::added_files);
  manifest.existing_files = count(row, list_cell::existing_files);
  manifest.deleted_files = count(row, list_cell::deleted_files);
  manifest.added_rows = count(row, list_cell::added_rows);
  manifest.existing_rows = count(row, list_cell::existing_rows);
  manifest.deleted_rows = count(row, list_cell::deleted_rows);
  manifest.key_metadata = avro::optional_bytes(row[list_cell::key_metadata]);
  manifest.first_row_id = row.optional_integer(list_cell::first_row_id);
  avro::in_range(manifest.first_row_id.value_or(0), 0, limits::magnitude, "first_row_id");
}

}  // namespace

std::optional<std::int64_t> ManifestFile::live_files() const {
  if (!added_files || !existing_files) return std::nullopt;
  return *added_files + *existing_files;
}

void for_each_manifest(std::string_view file, Summaries summaries,
                       const std::function<void(ManifestFile&)>& visit) {
  thread_local avro::Projection projection(list_fields());
  avro::Reader row(file, projection, list_cell::cell_count);
  ManifestFile manifest;
  while (row.next()) {
    read_row(row, manifest);
    if (summaries == Summaries::read) {
      manifest.partitions.clear();
      avro::for_each_item(row[list_cell::partitions], [&](const avro::ItemCells& cells) {
        manifest.partitions.push_back(to_summary(cells));
      });
    }
    visit(manifest);
  }
}

}  // namespace icekeel::inline format
