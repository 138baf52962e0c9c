// The input is one byte for a column's type and nesting, and then its chunk of uncompressed pages.

#include <arrow/array/array_base.h>
#include <arrow/type.h>
#include <parquet/schema.h>

#include <cstdlib>

#include "fuzz/fuzz.h"
#include "rows/read/parquet/decode/leaf_reader.h"

namespace icekeel {

void fuzz(std::string_view input) {
  if (input.empty()) return;
  using Physical = parquet::Type;
  static const std::vector<std::pair<Physical::type, std::shared_ptr<arrow::DataType>>> types = {
      {Physical::BOOLEAN, arrow::boolean()},
      {Physical::INT32, arrow::int32()},
      {Physical::INT64, arrow::decimal128(38, 0)},
      {Physical::DOUBLE, arrow::float64()},
      {Physical::BYTE_ARRAY, arrow::binary()},
      {Physical::FIXED_LEN_BYTE_ARRAY, arrow::fixed_size_binary(3)},
      {Physical::FIXED_LEN_BYTE_ARRAY, arrow::decimal128(38, 0)},
      {Physical::INT32, arrow::decimal128(38, 0)}};
  // Required; optional; and the optional element of an optional list.
  static const std::array<rows::LevelInfo, 3> nestings = {{{1, 0, 0, 0}, {1, 1, 0, 0}, {1, 3, 1, 2}}};
  const auto choice = static_cast<std::uint8_t>(input.front());
  const auto& [physical, type] = types[choice % 8];
  const rows::LevelInfo& leaf = nestings.at(choice / 8 % 3);
  const parquet::ColumnDescriptor column(
      parquet::schema::PrimitiveNode::Make("c", parquet::Repetition::OPTIONAL, physical,
                                           parquet::ConvertedType::NONE, 3),
      leaf.def_level, leaf.rep_level);
  rows::LeafReader reader(pages::PageStream(input.substr(1)),
                          {.slots = 20'000,
                           .max_definition = static_cast<std::uint32_t>(leaf.def_level),
                           .max_repetition = static_cast<std::uint32_t>(leaf.rep_level)},
                          rows::make_value_builder(column, type, /*keeps_dictionary=*/choice >= 128));
  for (const std::int64_t rows : {1, 70, 1100, 5000}) {
    reader.fitting_rows(1000);
    reader.read(rows, rows);
    std::int64_t length = rows;
    if (leaf.rep_level > 0) {
      const rows::Outline lists = rows::list_outline_of(reader.levels(), {1, 2, 1, 0});
      if (lists.length != rows) std::abort();
      length = lists.offsets->data_as<std::int32_t>()[rows];
    }
    const rows::ArrayPtr array = reader.finish(leaf);
    if (array->length() != length || !array->ValidateFull().ok()) std::abort();
  }
}

}  // namespace icekeel
