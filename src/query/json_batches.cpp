#include "query/json_batches.h"

#include <arrow/array/builder_nested.h>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/values/value_text.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/values.h"

namespace icekeel::query {
namespace {

constexpr std::int64_t batch_rows = 2048;

Value primitive(const Type& type, const Json& json) {
  if (!json.is_string()) return parse_value(type, to_text(json)).value_or(Value());
  const auto& text = json.get_ref<const std::string&>();
  if (type.kind != TypeKind::string || is_utf8(text)) return parse_value(type, text).value_or(Value());
  return printable(text);  // A path may be any bytes, and DuckDB's strings may not.
}

void append(arrow::ArrayBuilder& builder, const Type& type, const Json& json) {
  if (json.is_null()) return rows::check(builder.AppendNull());
  if (type.kind == TypeKind::structure) {
    auto& structs = static_cast<arrow::StructBuilder&>(builder);
    rows::check(structs.Append());
    for (int i = 0; const Field& field : type.fields)
      append(*structs.field_builder(i++), field.type, member_or_null(json, field.name));
  } else if (type.kind == TypeKind::list) {
    auto& lists = static_cast<arrow::ListBuilder&>(builder);
    rows::check(lists.Append());
    for (const Json& item : json) append(*lists.value_builder(), type.fields[0].type, item);
  } else if (type.kind == TypeKind::map) {
    auto& maps = static_cast<arrow::MapBuilder&>(builder);
    rows::check(maps.Append());
    for (auto item = json.begin(); item != json.end(); ++item) {
      append(*maps.key_builder(), type.fields[0].type, item.key());
      append(*maps.item_builder(), type.fields[1].type, *item);
    }
  } else {
    rows::append_value(builder, primitive(type, json));
  }
}

}  // namespace

JsonBatches::JsonBatches(std::vector<Field> columns) : columns_(std::move(columns)) {
  for (const Field& column : columns_)
    builders_.push_back(rows::checked(arrow::MakeBuilder(rows::arrow_type(column.type))));
}

JsonBatches::~JsonBatches() = default;

void JsonBatches::add(const Json& row) {
  for (std::size_t i = 0; i < columns_.size(); ++i)
    append(*builders_[i], columns_[i].type, member_or_null(row, columns_[i].name));
  if (++rows_ == batch_rows) end_batch();
}

std::vector<rows::Batch> JsonBatches::finish() {
  if (rows_ > 0) end_batch();
  return std::move(batches_);
}

void JsonBatches::end_batch() {
  rows::Batch& batch = batches_.emplace_back();
  batch.rows = std::exchange(rows_, 0);
  for (const auto& builder : builders_) batch.columns.push_back(rows::checked(builder->Finish()));
}

}  // namespace icekeel::query
