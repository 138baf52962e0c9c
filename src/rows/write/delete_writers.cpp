#include "rows/write/delete_writers.h"

#include <arrow/array/array_primitive.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "format/deletes/deletion_vector.h"
#include "format/metadata_columns.h"
#include "format/statistics/puffin.h"
#include "rows/values.h"
#include "rows/write/table_file.h"

namespace icekeel::rows {
namespace {

constexpr std::size_t batch_rows = 4096;

void require_version(const table::Table& table, int least, int most, std::string_view kind) {
  const int version = table.metadata.format_version;
  if (version < least || version > most)
    throw Error(ErrorKind::unsupported,
                fmt::format("a table of format version {} takes no new {}", version, kind));
}

void write_positions(ParquetWriter& file, const std::string& path, const Positions& deleted) {
  const auto paths =
      repeated({.kind = TypeKind::string}, path, std::min<std::int64_t>(deleted.size(), batch_rows));
  std::vector<std::int64_t> waiting;
  const auto flush = [&] {
    const std::int64_t rows = std::ssize(waiting);
    file.write({.columns = {paths->Slice(0, rows),
                            std::make_shared<arrow::Int64Array>(rows, arrow::Buffer::Wrap(waiting))},
                .rows = rows});
    waiting.clear();
  };
  deleted.for_each([&](std::int64_t position) {
    if (waiting.size() == batch_rows) flush();
    waiting.push_back(position);
  });
  flush();
}

std::vector<int> equality_ids(const Schema& keys) {
  std::vector<int> ids;
  for (const Column& column : all_columns(keys)) {
    const Type& type = column.field->type;
    if (type.kind == TypeKind::structure) continue;
    // Floats are not allowed, because engines disagree on the equality of NaN and of the two zeros.
    const bool has_equality = type.kind != TypeKind::unknown && type.kind != TypeKind::float32 &&
                              type.kind != TypeKind::float64 && type.kind < TypeKind::variant;
    if (!has_equality) {
      throw Error(ErrorKind::usage,
                  fmt::format("'{}' is of type {}, which cannot be the key of an equality delete",
                              column.name(), to_string(type)),
                  "Choose other key columns.");
    }
    ids.push_back(column.field->id);
  }
  return ids;
}

table::PlacedFile finish_deletes(TableFile& file) {
  if (file.parquet().rows() == 0) fail_invalid("a delete file must delete something");
  return file.finish();
}

}  // namespace

ContentFile encode_position_deletes(const TableMetadata& table, std::unique_ptr<io::OutputFile> output,
                                    const PositionsByPath& deletes) {
  const Schema schema{.fields = position_delete_columns()};
  ParquetSettings settings = parquet_settings(table, FileContent::position_deletes);
  settings.metrics = {.otherwise = full_metrics};
  // These files are read whole, so larger row groups would only cost memory, on every thread that writes one.
  settings.row_group_bytes = std::min(settings.row_group_bytes, 8 * mib);
  ParquetWriter writer(std::move(output), schema,
                       with_footer_keys(settings, FileContent::position_deletes, schema));
  std::vector<std::string_view> targets;
  for (const auto& [path, positions] : deletes) {
    if (positions.empty()) continue;
    write_positions(writer, path, positions);
    targets.emplace_back(path);
  }
  ContentFile file = writer.finish();
  file.content = FileContent::position_deletes;

  // As Java does: no counts, and bounds only where they name the one data file.
  FileDetails& details = file.details;
  details.value_counts = details.null_value_counts = std::nullopt;
  if (targets.size() == 1) {
    file.referenced_data_file = targets.front();
  } else {
    details.lower_bounds = details.upper_bounds = std::nullopt;
    file.has_bounds = false;
  }
  return file;
}

table::PlacedFile write_position_deletes(const table::Table& table, table::NewFiles& files,
                                         const PartitionSpec& spec, const PartitionKey& partition,
                                         const PositionsByPath& deletes) {
  require_version(table, 2, 2, "position delete files");
  const std::string location = files.data_location(spec, partition, "-deletes.parquet");
  ContentFile file = in_file("new file", location, [&] {
    return encode_position_deletes(table.metadata, files.create(location), deletes);
  });
  if (file.record_count == 0) fail_invalid("a delete file must delete something");
  file.path = location;
  file.partition = partition;
  return {.file = std::move(file), .spec_id = spec.id};
}

table::PlacedFile write_equality_deletes(const table::Table& table, table::NewFiles& files,
                                         const PartitionSpec& spec, const PartitionKey& partition,
                                         const Schema& keys, std::span<const Batch> batches) {
  require_version(table, 2, 3, "equality deletes");
  std::vector<int> ids = equality_ids(keys);
  ParquetSettings settings = parquet_settings(table.metadata, FileContent::equality_deletes);
  settings.footer["delete-field-ids"] = fmt::to_string(fmt::join(ids, ", "));
  TableFile file(files, FileContent::equality_deletes, spec, partition, keys, settings);
  for (const Batch& batch : batches) file.write(batch);
  table::PlacedFile placed = finish_deletes(file);
  placed.file.details.equality_ids = std::move(ids);
  return placed;
}

std::vector<table::PlacedFile> write_deletion_vectors(const table::Table& table, table::NewFiles& files,
                                                      std::span<const DeletedRows> deletes) {
  require_version(table, 3, 3, "deletion vectors");
  if (deletes.empty()) return {};
  const std::string location = files.data_location("-deletes.puffin");
  const auto output = files.create(location);
  std::vector<ContentFile> vectors;
  std::int64_t size_bytes = 0;
  in_file("new file", location, [&] {
    const auto append = [&](std::string_view bytes) {
      output->append(bytes);
      size_bytes += std::ssize(bytes);
    };
    append(puffin_magic);
    std::set<std::string_view> targets;
    for (const DeletedRows& rows : deletes) {
      if (!targets.insert(rows.data_file).second) fail_invalid("{} would have two vectors", rows.data_file);
      const std::string blob = encode_deletion_vector(rows.positions);
      vectors.push_back({.content = FileContent::position_deletes,
                         .path = location,
                         .format = "PUFFIN",
                         .partition = rows.partition,
                         .record_count = rows.positions.size(),
                         .referenced_data_file = rows.data_file,
                         .content_offset = size_bytes,
                         .content_size_bytes = std::ssize(blob)});
      append(blob);
    }
    append(vectors_footer(vectors));
    output->close();
  });
  std::vector<table::PlacedFile> placed;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    vectors[i].size_bytes = size_bytes;
    placed.push_back({.file = std::move(vectors[i]), .spec_id = deletes[i].spec_id});
  }
  return placed;
}

}  // namespace icekeel::rows
