#include "edit/merge/changes/feed_columns.h"

#include <algorithm>

#include "base/text.h"
#include "edit/definition.h"
#include "format/filter/parser.h"
#include "input/columns.h"

namespace icekeel::edit {
namespace {

void find_valueless(std::vector<Field>& fields, std::vector<Field*>& found) {
  for (Field& field : fields) {
    if (field.type.kind == TypeKind::unknown) found.push_back(&field);
    find_valueless(field.type.fields, found);
  }
}

bool can_test(const std::string& condition, const Schema& schema, query::Expressions& expressions) {
  try {
    expressions.parse_filter(condition, schema);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::usage && error.kind() != ErrorKind::invalid) throw;
    return false;
  }
}

/// A feed without deletes may have no values in the columns that mark deletes, and the condition must then
/// determine their types. Gives `open` the first types that fit, or else makes them strings.
bool fit_types(std::span<Field* const> open, const std::function<bool()>& fits) {
  if (open.empty()) return fits();
  for (const TypeKind kind : {TypeKind::string, TypeKind::timestamptz, TypeKind::boolean, TypeKind::int64}) {
    open.front()->type.kind = kind;
    if (fit_types(open.subspan(1), fits)) return true;
  }
  open.front()->type.kind = TypeKind::string;
  return false;
}

}  // namespace

FeedColumns with_feed_columns(Schema schema, input::Feed& feed, const MergeOptions& options,
                              query::Expressions& expressions) {
  if ((options.delete_when.empty() && options.order_by.empty()) || !feed.may_have_new_columns())
    return {std::move(schema)};
  std::vector<Field> own = feed.columns_as_found();
  std::erase_if(own, [&](const Field& column) {
    return !options.names(column) || input::find_named(schema.fields, column.name);
  });
  // Nothing in a CSV file says whether 3.10 is a decimal or a version.
  for (Field& column : own) {
    const bool has_fractions = column.type.kind == TypeKind::float64 || column.type.scale > 0;
    if (has_fractions && options.orders_by(column) && feed.has_delimited_text())
      column.type = {.kind = TypeKind::string};
  }
  int last_id = 0;
  for (const Column& column : all_columns(schema)) last_id = std::max(last_id, column.field->id);
  assign_field_ids(own, last_id);

  FeedColumns columns{std::move(schema)};
  std::vector<Field*> valueless;
  find_valueless(own, valueless);
  for (const Field* field : valueless) columns.valueless_ids.insert(field->id);
  input::settle_types(own);
  std::erase_if(valueless, [&](const Field* field) {
    return columns_named_in(options.delete_when, {.fields = {*field}}).empty();
  });
  // Each extra column would multiply the combinations to try by four.
  valueless.resize(std::min<std::size_t>(valueless.size(), 4));
  const auto fits = [&] {
    Schema whole = columns.schema;
    whole.fields.append_range(own);
    return can_test(options.delete_when, whole, expressions);
  };
  if (!valueless.empty()) fit_types(valueless, fits);
  columns.schema.fields.append_range(own);
  return columns;
}

}  // namespace icekeel::edit
