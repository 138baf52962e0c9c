#include "edit/merge/change_order.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>

#include "base/error.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/sort/sort_keys.h"
#include "rows/values.h"

namespace icekeel {

ChangeOrder::ChangeOrder(const std::vector<Column>& columns, const Schema& table,
                         std::optional<DateOrder> date_order)
    : date_order_(date_order) {
  for (const Column& column : columns) {
    if (stored_ == ids_.size() && find_column(table, column.field->id)) ++stored_;
    ids_.push_back(column.field->id);
    schema_.fields.push_back(
        {.id = static_cast<int>(ids_.size()), .name = column.name(), .type = column.field->type});
  }
}

void ChangeOrder::check_kind(std::size_t column, RankKind kind, std::string_view text) const {
  const std::scoped_lock lock(mutex_);
  const auto& [first_kind, first] = samples_.try_emplace(column, kind, text.substr(0, 80)).first->second;
  if (first_kind == kind) return;
  throw Error(ErrorKind::invalid,
              fmt::format("it cannot tell which of '{}' and '{}' is the later", first, text.substr(0, 80)),
              "Write all its values in one way. If one means null, pass --null.");
}

ArrayPtr ChangeOrder::rank_texts(const arrow::Array& texts, std::size_t column,
                                 const DescribeRow& describe) const {
  arrow::StringBuilder ranks;
  RankKind checked_kind = RankKind::either;
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view text =
        texts.IsValid(row) ? static_cast<const arrow::BinaryArray&>(texts).GetView(row) : "";
    try {
      const TextRank rank = rank_of(text, date_order_);
      if (rank.kind > RankKind::either && std::exchange(checked_kind, rank.kind) != rank.kind)
        check_kind(column, rank.kind, text);
      check(rank.kind == RankKind::null ? ranks.AppendNull() : ranks.Append(rank.bytes));
    } catch (Error& error) {
      error.add_context(fmt::format("{}: --order-by '{}'", describe(row), schema_.fields[column].name));
      throw;
    }
  }
  return checked(ranks.Finish());
}

Batch ChangeOrder::ranks(const std::vector<Field>& fields, const Batch& rows, std::size_t count,
                         const DescribeRow& describe) const {
  Batch ranked{.rows = rows.rows};
  for (std::size_t i = 0; i < count; ++i) {
    ArrayPtr values = field_values(fields, rows, ids_[i]);
    const TypeKind kind = schema_.fields[i].type.kind;
    if (kind == TypeKind::string) values = rank_texts(*values, i, describe);
    if (kind == TypeKind::float32 || kind == TypeKind::float64)
      values = null_where(values, [&](std::int64_t row) { return is_nan(value_at(*values, row)); });
    ranked.columns.push_back(std::move(values));
  }
  return ranked;
}

ArrayPtr ChangeOrder::keys(const Batch& ranks) const {
  SortOrder order;
  for (std::size_t i = 0; i < ranks.columns.size(); ++i)
    order.fields.push_back({.source_ids = {schema_.fields[i].id}});
  return sort_keys(order, schema_)(ranks);
}

}  // namespace icekeel
