#include "edit/merge/changes/delete_marks.h"

#include <arrow/array.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "format/filter/parser.h"
#include "format/sql_tokens.h"
#include "input/values/value_format.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel::edit {
namespace {

/// Returns the words that a term mentions, in lower case.
std::set<std::string> words_in(std::span<const Token> term) {
  std::set<std::string> words;
  for (const Token& token : term) {
    if (token.is("isnan")) words.insert("nan");
    if (token.kind != TokenKind::string) continue;
    std::string word = lowercase(trim(token.text));
    std::erase(word, '%');
    // Where '+' marks an upsert, "-" is not a null marker.
    words.insert(word == "+" ? "-" : word);
  }
  return words;
}

}  // namespace

DeleteMarks::DeleteMarks(const std::string& condition, const FeedColumns& columns,
                         query::Expressions& expressions)
    : columns_(columns), expressions_(expressions) {
  if (condition.empty()) return;
  filter_ =
      with_context("--delete-when", [&] { return expressions.parse_filter(condition, columns.schema); });
  rows::fields_to_test(filter_, columns.schema.fields);  // It refuses a metadata column, which a feed lacks.
  const Schema tested{.fields = columns_named_in(condition, columns.schema)};
  const SqlTokens tokens(condition);
  const std::span<const Token> all = tokens.all();
  for (std::size_t first = 0, end = 0; end < all.size(); ++end) {
    if (!all[end].is("and") && !all[end].is("or") && all[end].kind != TokenKind::end) continue;
    for (const Column& column : all_columns(tested)) {
      if (first < end &&
          !columns_named_in(tokens.source_between(first, end), {.fields = {*column.field}}).empty())
        mentioned_words_[column.field->id].merge(words_in(all.subspan(first, end - first)));
    }
    first = end + 1;
  }
}

bool DeleteMarks::is_blank(std::string_view text, const Field& field) const {
  return (input::is_null_word(text) || input::is_nan_word(text)) &&
         !mentioned_words_.at(field.id).contains(lowercase(trim(text)));
}

rows::ArrayPtr DeleteMarks::without_blanks(const rows::ArrayPtr& values, const Field& field,
                                           const IsChosen& is_chosen) const {
  if (field.type.kind == TypeKind::structure) {
    const arrow::ArrayVector& members = static_cast<const arrow::StructArray&>(*values).fields();
    std::vector<std::string> names;
    std::vector<rows::ArrayPtr> cleared;
    for (std::size_t i = 0; i < members.size(); ++i) {
      names.push_back(field.type.fields[i].name);
      cleared.push_back(without_blanks(members[i], field.type.fields[i], is_chosen));
    }
    return cleared == members
               ? values
               : rows::make_struct(names, cleared, values->length(), rows::validity_of(*values));
  }
  if (!mentioned_words_.contains(field.id) || !is_chosen(field)) return values;
  if (field.type.kind == TypeKind::float64 && is_blank("NaN", field)) {
    const auto& numbers = static_cast<const arrow::DoubleArray&>(*values);
    return rows::null_where(values, [&](std::int64_t row) { return std::isnan(numbers.Value(row)); });
  }
  if (field.type.kind != TypeKind::string) return values;
  const auto& texts = static_cast<const arrow::BinaryArray&>(*values);
  return rows::null_where(values, [&](std::int64_t row) { return is_blank(texts.GetView(row), field); });
}

rows::Batch DeleteMarks::without_blanks(rows::Batch batch, const IsChosen& is_chosen) const {
  for (std::size_t i = 0; i < batch.columns.size(); ++i)
    batch.columns[i] = without_blanks(batch.columns[i], columns_.schema.fields[i], is_chosen);
  return batch;
}

rows::RowMask DeleteMarks::test(const rows::Batch& batch) const {
  rows::RowMask mask(batch.rows, 1);
  rows::keep_matching(filter_, columns_.schema.fields, batch, expressions_.evaluator(), mask);
  return mask;
}

void DeleteMarks::refuse_ambiguous(const input::InputRows& rows, const rows::Batch& cleared, std::int64_t row,
                                   const input::Feed& feed) const {
  std::vector<std::string> ambiguous_values;
  for (const Column& column : all_columns(columns_.schema)) {
    if (column.repeated || column.field->type.is_nested()) continue;
    const rows::ArrayPtr values = rows::field_values(columns_.schema.fields, rows.batch, column.field->id);
    if (values->IsNull(row) ||
        rows::field_values(columns_.schema.fields, cleared, column.field->id)->IsValid(row))
      continue;
    ambiguous_values.push_back(fmt::format(
        "'{}' in '{}'", to_string(column.field->type, rows::value_at(*values, row)), column.name()));
  }
  throw Error(ErrorKind::invalid,
              fmt::format("{}: whether it is a delete depends on whether {} means null",
                          feed.describe(rows.input, rows.places[row]), join(ambiguous_values, " or ")),
              "Name the word in --delete-when: NULLIF(gone, 'None') makes it null, and gone = 'None' text. "
              "Where it is unquoted in CSV, --null makes it null too.");
}

rows::RowMask DeleteMarks::mark(input::InputRows& rows, const input::Feed& feed) const {
  rows.batch = without_blanks(std::move(rows.batch),
                              [&](const Field& field) { return columns_.valueless_ids.contains(field.id); });
  rows::RowMask is_delete = test(rows.batch);
  const rows::Batch cleared = without_blanks(rows.batch, [](const Field&) { return true; });
  if (cleared.columns == rows.batch.columns) return is_delete;
  const rows::RowMask otherwise = test(cleared);
  const std::int64_t row = std::ranges::mismatch(is_delete, otherwise).in1 - is_delete.begin();
  if (row < rows.batch.rows) refuse_ambiguous(rows, cleared, row, feed);
  return is_delete;
}

}  // namespace icekeel::edit
