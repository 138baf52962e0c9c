#include "edit/merge/order/change_order.h"

#include <arrow/array/builder_binary.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "edit/merge/order/text_order.h"
#include "format/filter/parser.h"
#include "input/names.h"
#include "rows/arrow_status.h"
#include "rows/values.h"

namespace icekeel::edit {
namespace {

bool is_bare_name(std::string_view text) {
  return std::ranges::all_of(
      text, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '.'; });
}

}  // namespace

Column primitive_column(const Schema& schema, const std::string& name, bool is_key) {
  const auto place = input::find_named(schema.fields, name);
  Column column = resolve_column(schema, place ? std::vector{schema.fields[*place].name} : split(name, '.'));
  const TypeKind kind = column.field->type.kind;
  const bool is_real = kind == TypeKind::float32 || kind == TypeKind::float64;
  if (!column.repeated && kind < TypeKind::variant && !(is_real && is_key)) return column;
  throw Error(
      ErrorKind::usage,
      fmt::format("'{}' is of the type {}, which will not do", column.name(), to_string(column.field->type)),
      "Use primitive columns outside lists and maps; and for a key, none of floating point.");
}

ChangeOrder::Term ChangeOrder::parse_term(const std::string& text, const Schema& read) const {
  if (is_bare_name(text) || (!text.contains('(') && input::find_named(read.fields, text))) {
    const Column column = primitive_column(read, text, /*is_key=*/false);
    return {column.name(), column.field->type, {column.field->id}};
  }
  if (const auto named = std::ranges::find(read.fields, text, &Field::name); named != read.fields.end())
    return {text, primitive_column(read, text, /*is_key=*/false).field->type, {named->id}};
  const Type type = expressions_.parse(text, read, {.kind = TypeKind::string}).own_type;
  if ((type.kind == TypeKind::list ? type.fields[0].type : type).kind >= TypeKind::variant) {
    throw Error(ErrorKind::usage,
                fmt::format("{} is of the type {}, which has no order", text, to_string(type)),
                "Give a primitive value, or a list of them.");
  }
  Term term{text, type, {}, expressions_.parse(text, read, type)};
  for (const Field& column : term.expression->columns) term.field_ids.push_back(column.id);
  return term;
}

ChangeOrder::ChangeOrder(const MergeOptions& options, const Schema& read, const Schema& table,
                         bool has_positions, query::Expressions& expressions)
    : expressions_(expressions),
      has_positions_(has_positions && options.order_by.empty()),
      date_order_(options.date_order) {
  std::string identity;
  for (const std::string& text : options.order_by) {
    const Term& term =
        terms_.emplace_back(with_context("--order-by", [&] { return parse_term(text, read); }));
    const bool is_in_table =
        std::ranges::all_of(term.field_ids, [&](int id) { return find_column(table, id).has_value(); });
    if (is_in_table && stored_ + 1 == terms_.size()) ++stored_;
    // A column of the table may be renamed.
    identity += is_in_table && !term.expression ? std::to_string(term.field_ids[0])
                                                : replace_all(lowercase(term.name), " ", "");
    identity += '\n';
  }
  identity_ = hash64(identity);
}

std::vector<int> ChangeOrder::field_ids(bool only_stored) const {
  std::vector<int> ids;
  for (const Term& term : std::span(terms_).first(only_stored ? stored_ : terms_.size()))
    ids.append_range(term.field_ids);
  return ids;
}

rows::ArrayPtr ChangeOrder::order_values(const std::vector<Field>& fields, const rows::Batch& rows,
                                         std::size_t terms, std::span<const std::string> positions) const {
  std::vector<rows::ArrayPtr> values;
  for (const Term& term : std::span(terms_).first(terms)) {
    rows::Batch used{.rows = rows.rows};
    for (const int id : term.field_ids) used.columns.push_back(rows::field_values(fields, rows, id));
    values.push_back(!term.expression ? used.columns[0] : with_context("--order-by", [&] {
      return expressions_.evaluate(*term.expression, used);
    }));
  }
  arrow::BinaryBuilder orders;
  rows::check(orders.Reserve(rows.rows));
  std::string order;
  for (std::int64_t row = 0; row < rows.rows; ++row) {
    order.clear();
    for (std::size_t i = 0; i < terms; ++i) append_order_part(order, terms_[i].type, *values[i], row);
    if (!positions.empty()) append_position_part(order, positions[row]);
    rows::check(orders.Append(order));
  }
  return rows::checked(orders.Finish());
}

rows::ArrayPtr ChangeOrder::of_changes(const std::vector<Field>& fields, const rows::Batch& rows,
                                       const std::vector<std::string>& positions) const {
  return order_values(fields, rows, terms_.size(),
                      has_positions_ ? positions : std::span<const std::string>());
}

rows::ArrayPtr ChangeOrder::of_rows(const std::vector<Field>& fields, const rows::Batch& rows) const {
  return order_values(fields, rows, stored_, {});
}

Error ChangeOrder::ambiguity_error(std::string_view a, std::string_view b) const {
  if (terms_.empty()) {
    return {ErrorKind::invalid,
            "their positions in the feed are of two kinds, so icekeel cannot tell which is the later",
            "Merge the files of one kind at a time, or give --order-by."};
  }
  const OrderComparison found = compare_orders(a, b, date_order_);
  const Term& term = terms_.at(found.term);
  const bool needs_quotes = !term.expression && !is_bare_name(term.name);
  return {ErrorKind::invalid,
          fmt::format("--order-by '{}': icekeel cannot tell which of '{}' and '{}' is the later", term.name,
                      found.first.substr(0, 80), found.second.substr(0, 80)),
          ways_to_order(needs_quotes ? '"' + term.name + '"' : term.name, found.first, found.second)};
}

}  // namespace icekeel::edit
