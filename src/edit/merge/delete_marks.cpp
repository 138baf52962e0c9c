#include "edit/merge/delete_marks.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "format/filter/parser.h"
#include "format/sql_tokens.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel {
namespace {

template <typename IsBlank>
ArrayPtr null_where(const ArrayPtr& values, IsBlank is_blank) {
  std::vector<std::uint8_t> validity(arrow::bit_util::BytesForBits(values->offset() + values->length()));
  std::int64_t nulls = 0;
  for (std::int64_t row = 0; row < values->length(); ++row) {
    const bool is_kept = values->IsValid(row) && !is_blank(row);
    arrow::bit_util::SetBitTo(validity.data(), values->offset() + row, is_kept);
    nulls += is_kept ? 0 : 1;
  }
  if (nulls == values->null_count()) return values;
  const auto data = values->data()->Copy();
  data->buffers[0] = arrow::Buffer::FromVector(std::move(validity));
  data->null_count = nulls;
  return arrow::MakeArray(data);
}

}  // namespace

DeleteMarks::DeleteMarks(const std::string& condition, const FeedColumns& columns, Expressions& expressions)
    : columns_(columns), expressions_(expressions) {
  if (condition.empty()) return;
  filter_ =
      with_context("--delete-when", [&] { return expressions.parse_filter(condition, columns.schema); });
  fields_to_test(filter_, columns.schema.fields);  // It refuses a metadata column, which a feed lacks.
  for (const Column& column : all_columns({.fields = columns_named_in(condition, columns.schema)}))
    tested_ids_.insert(column.field->id);
  const SqlTokens tokens(condition);
  for (const Token& token : tokens.all()) {
    if (token.kind == TokenKind::string) spelled_.insert(token.text);
    if (token.is("nan") || token.is("isnan")) spelled_.insert("NaN");
  }
  if (spelled_.contains("+")) spelled_.insert("-");
}

bool DeleteMarks::is_blank(std::string_view text) const {
  const std::string_view word = trim(text);
  return (is_null_word(word) || word == "NaN" || word == "nan") && !spelled_.contains(word);
}

ArrayPtr DeleteMarks::without_blanks(const ArrayPtr& values, const Field& field,
                                     const IsChosen& is_chosen) const {
  if (field.type.kind == TypeKind::structure) {
    const arrow::ArrayVector& members = static_cast<const arrow::StructArray&>(*values).fields();
    std::vector<std::string> names;
    std::vector<ArrayPtr> cleared;
    for (std::size_t i = 0; i < members.size(); ++i) {
      names.push_back(field.type.fields[i].name);
      cleared.push_back(without_blanks(members[i], field.type.fields[i], is_chosen));
    }
    return cleared == members ? values : make_struct(names, cleared, values->length(), validity_of(*values));
  }
  if (!is_chosen(field)) return values;
  if (field.type.kind == TypeKind::float64 && is_blank("NaN")) {
    const auto& numbers = static_cast<const arrow::DoubleArray&>(*values);
    return null_where(values, [&](std::int64_t row) { return std::isnan(numbers.Value(row)); });
  }
  if (field.type.kind != TypeKind::string) return values;
  const auto& texts = static_cast<const arrow::BinaryArray&>(*values);
  const bool is_valueless = columns_.valueless_ids.contains(field.id);
  return null_where(values, [&](std::int64_t row) {
    return is_blank(texts.GetView(row)) || (is_valueless && texts.value_length(row) == 0);
  });
}

Batch DeleteMarks::without_blanks(Batch batch, const IsChosen& is_chosen) const {
  for (std::size_t i = 0; i < batch.columns.size(); ++i)
    batch.columns[i] = without_blanks(batch.columns[i], columns_.schema.fields[i], is_chosen);
  return batch;
}

RowMask DeleteMarks::test(const Batch& batch) const {
  RowMask mask(batch.rows, 1);
  keep_matching(filter_, columns_.schema.fields, batch, expressions_.evaluator(), mask);
  return mask;
}

void DeleteMarks::refuse_doubt(const InputRows& rows, const Batch& cleared, std::int64_t row,
                               const Feed& feed) const {
  std::vector<std::string> doubts;
  for (const Column& column : all_columns(columns_.schema)) {
    if (column.repeated || column.field->type.is_nested()) continue;
    const ArrayPtr values = field_values(columns_.schema.fields, rows.batch, column.field->id);
    if (values->IsNull(row) || field_values(columns_.schema.fields, cleared, column.field->id)->IsValid(row))
      continue;
    doubts.push_back(
        fmt::format("'{}' in '{}'", to_string(column.field->type, value_at(*values, row)), column.name()));
  }
  throw Error(ErrorKind::invalid,
              fmt::format("{}: whether it is a delete depends on whether {} means null",
                          feed.describe(rows.input, rows.places[row]), join(doubts, " or ")),
              "If so, pass --null with that word. Otherwise spell the word out in --delete-when, as in: "
              "country = 'NA' OR ...");
}

RowMask DeleteMarks::mark(InputRows& rows, const Feed& feed) const {
  rows.batch = without_blanks(std::move(rows.batch),
                              [&](const Field& field) { return columns_.valueless_ids.contains(field.id); });
  RowMask is_delete = test(rows.batch);
  if (!feed.is_delimited(rows.input)) return is_delete;
  const Batch cleared =
      without_blanks(rows.batch, [&](const Field& field) { return tested_ids_.contains(field.id); });
  if (cleared.columns == rows.batch.columns) return is_delete;
  const RowMask otherwise = test(cleared);
  const std::int64_t row = std::ranges::mismatch(is_delete, otherwise).in1 - is_delete.begin();
  if (row < rows.batch.rows) refuse_doubt(rows, cleared, row, feed);
  return is_delete;
}

}  // namespace icekeel
