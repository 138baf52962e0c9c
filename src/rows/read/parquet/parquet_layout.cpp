#include "rows/read/parquet/parquet_layout.h"

#include <arrow/scalar.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "base/json/json.h"
#include "format/values/transform_sources.h"
#include "rows/read/parquet/footer_bounds.h"
#include "rows/read/parquet/parquet_input.h"

namespace icekeel::rows {
namespace {

std::pair<Json, Json> chunk_bounds(const parquet::Statistics& statistics, const Schema& schema) {
  const auto column = find_column(schema, statistics.descr()->schema_node()->field_id());
  if (column && !column->field->type.is_nested()) {
    const Type& type = column->field->type;
    if (const auto bounds = footer_bounds(statistics, type))
      return {to_json(type, bounds->first), to_json(type, bounds->second)};
  }
  std::shared_ptr<arrow::Scalar> least;
  std::shared_ptr<arrow::Scalar> greatest;
  if (!statistics.HasMinMax() || !parquet::arrow::StatisticsAsScalars(statistics, &least, &greatest).ok())
    return {};
  return {least->ToString(), greatest->ToString()};
}

Json chunk_layout(const parquet::ColumnChunkMetaData& chunk, const Schema& schema) {
  const auto statistics = chunk.statistics();
  const auto [least, greatest] = statistics ? chunk_bounds(*statistics, schema) : std::pair<Json, Json>();
  Json encodings = Json::array();
  for (const auto encoding : chunk.encodings()) encodings.push_back(parquet::EncodingToString(encoding));
  return {{"column", chunk.path_in_schema()->ToDotString()},
          {"type", parquet::TypeToString(chunk.type())},
          {"codec", arrow::util::Codec::GetCodecAsString(chunk.compression())},
          {"encodings", std::move(encodings)},
          {"values", chunk.num_values()},
          {"nulls", statistics && statistics->HasNullCount() ? Json(statistics->null_count()) : Json()},
          {"least", least},
          {"greatest", greatest},
          {"compressed_bytes", chunk.total_compressed_size()},
          {"uncompressed_bytes", chunk.total_uncompressed_size()},
          {"has_bloom_filter", chunk.bloom_filter_offset().has_value()}};
}

}  // namespace

Json parquet_layout(std::shared_ptr<const io::InputFile> file, const Schema& schema) {
  const ParquetInput input = open_parquet_input(std::move(file));
  Json groups = Json::array();
  try {
    const auto footer = input.reader->metadata();
    for (int index = 0; index < footer->num_row_groups(); ++index) {
      const auto group = footer->RowGroup(index);
      Json columns = Json::array();
      std::uint64_t bytes = 0;
      for (int column = 0; column < group->num_columns(); ++column) {
        columns.push_back(chunk_layout(*group->ColumnChunk(column), schema));
        bytes += group->ColumnChunk(column)->total_compressed_size();
      }
      groups.push_back({{"row_group", index},
                        {"rows", group->num_rows()},
                        {"compressed_bytes", bytes},
                        {"uncompressed_bytes", group->total_byte_size()},
                        {"written_by", footer->created_by()},
                        {"columns", std::move(columns)}});
    }
  } catch (const parquet::ParquetException&) {
    throw_parquet_failure();
  }
  return groups;
}

}  // namespace icekeel::rows
