#include "input/values/column_builder.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>

#include <set>

#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/values/value_text.h"
#include "format/values/variant_writer.h"
#include "input/values/plain.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/values.h"

namespace icekeel::input {
namespace {

ValueFormat format_of(const Field& field, const std::map<int, ValueFormat>& value_formats) {
  const auto found = value_formats.find(field.id);
  return found == value_formats.end() ? ValueFormat{} : found->second;
}

arrow::ArrayBuilder* child_builder(arrow::ArrayBuilder& builder, TypeKind kind, int index) {
  if (kind == TypeKind::list) return static_cast<arrow::ListBuilder&>(builder).value_builder();
  if (kind != TypeKind::map) return builder.child(index);
  const auto& map = static_cast<arrow::MapBuilder&>(builder);
  return index == 0 ? map.key_builder() : map.item_builder();
}

}  // namespace

void refuse_extra_column(std::string_view name, const std::vector<Field>& fields) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  throw Error(ErrorKind::invalid, fmt::format("the table has no column '{}'", name),
              std::string(trim(did_you_mean(name, names) +
                               " To add it, pass --evolve; to leave it out, --ignore-extra-columns.")));
}

void refuse_null() {
  throw Error(ErrorKind::invalid, "it is required, and has no value",
              "Give it one, or make the column optional.");
}

ColumnBuilder::ColumnBuilder(const Field& field, const std::map<int, ValueFormat>& value_formats,
                             const InputOptions& options)
    : ColumnBuilder(field, rows::checked(arrow::MakeBuilder(rows::arrow_type(field.type))), value_formats,
                    options) {}

ColumnBuilder::ColumnBuilder(const Field& field, std::shared_ptr<arrow::ArrayBuilder> builder,
                             const std::map<int, ValueFormat>& value_formats, const InputOptions& options)
    : field_(field),
      options_(options),
      builder_(std::move(builder)),
      reader_(field.type.is_nested() ? Type{} : field.type, format_of(field, value_formats), options),
      last_seen_(field.type.fields.size()) {
  if (field.write_default && !field.type.is_nested())
    default_ = value_from_json(field.type, Json::parse(*field.write_default));
  for (int index = 0; const Field& child : field.type.fields) {
    children_.push_back(ColumnBuilder(child, {builder_, child_builder(*builder_, field.type.kind, index++)},
                                      value_formats, options));
  }
}

rows::ArrayPtr ColumnBuilder::finish() {
  return rows::checked(builder_->Finish());
}

void ColumnBuilder::add_null() {
  if (field_.required) refuse_null();
  rows::check(builder_->AppendNull());
}

void ColumnBuilder::add_value(const Value& value) {
  is_null(value) ? add_null() : rows::append_value(*builder_, value);
}

void ColumnBuilder::on_absence(const std::function<void(const Field&)>& tell) {
  absence_handler_ = tell;
  for (ColumnBuilder& child : children_) child.on_absence(tell);
}

void ColumnBuilder::add_absent() {
  if (absence_handler_) absence_handler_(field_);
  if (field_.type.is_nested() && field_.write_default.value_or("null") != "null")
    throw Error(ErrorKind::unsupported, "the column is absent, and has a nested default",
                "Give it a value in every row.");
  add_value(default_);
}

inline bool ColumnBuilder::add_plain(const Cell& cell) {
  if (cell.kind == CellKind::null || cell.is_container()) return false;
  const auto append = [&]<typename Builder>(const auto& value) {
    if (!value) return false;
    auto& typed = static_cast<Builder&>(*builder_);
    if (typed.Builder::length() == typed.capacity()) rows::check(typed.Reserve(1));
    typed.UnsafeAppend(*value);
    return true;
  };
  switch (field_.type.kind) {
    case TypeKind::boolean: return append.operator()<arrow::BooleanBuilder>(plain_boolean(cell.text));
    case TypeKind::int32:
      return append.operator()<arrow::Int32Builder>(whole_text_as<std::int32_t>(cell.text));
    case TypeKind::int64:
      return append.operator()<arrow::Int64Builder>(whole_text_as<std::int64_t>(cell.text));
    case TypeKind::float64:
      return reader_.takes_point(cell) &&
             append.operator()<arrow::DoubleBuilder>(whole_text_as<double>(cell.text));
    case TypeKind::date: return append.operator()<arrow::Date32Builder>(plain_date(cell.text));
    case TypeKind::timestamp:
    case TypeKind::timestamptz:
      return options_.time_zone.empty() &&
             append.operator()<arrow::TimestampBuilder>(plain_timestamp(cell.text));
    case TypeKind::string: {
      reader_.check_is_text(cell);
      auto& strings = static_cast<arrow::StringBuilder&>(*builder_);
      if (strings.value_data_capacity() - strings.value_data_length() < std::ssize(cell.text))
        rows::check(strings.ReserveData(std::ssize(cell.text)));
      return append.operator()<arrow::StringBuilder>(std::optional(cell.text));
    }
    default: return false;
  }
}

void ColumnBuilder::add(const Cell& cell) {
  if (cell.kind == CellKind::null) return add_null();
  if (field_.type.kind == TypeKind::string) {
    auto& strings = static_cast<arrow::StringBuilder&>(*builder_);
    return rows::check(cell.is_container() ? strings.Append(json_text(cell)) : strings.Append(cell.text));
  }
  if (field_.type.kind == TypeKind::variant) return add_variant(cell);
  field_.type.is_nested() ? add_nested(cell) : add_value(reader_.read(cell));
}

void ColumnBuilder::add_variant(const Cell& cell) {
  const EncodedVariant variant =
      variant_from_json(cell.kind == CellKind::field ? std::string(cell.text) : json_text(cell));
  rows::check(static_cast<arrow::StructBuilder&>(*builder_).Append());
  rows::append_value(*builder_->child(0), variant.metadata);
  rows::append_value(*builder_->child(1), variant.value);
}

void ColumnBuilder::add_nested(const Cell& cell) {
  const TypeKind kind = field_.type.kind;
  const std::string_view text = trim(cell.text);
  if (!cell.is_container() && is_null_word(text)) return add_null();
  if (text.starts_with('[') || text.starts_with('{')) {
    if (!parser_) parser_ = std::make_shared<JsonCells>();
    return add_nested(parser_->parse(text));
  }
  if (cell.kind != (kind == TypeKind::list ? CellKind::array : CellKind::object)) {
    fail_invalid("{} is no {}, which is written as a JSON {}", json_text(cell).substr(0, 80),
                 to_string(field_.type), kind == TypeKind::list ? "array" : "object");
  }
  if (kind == TypeKind::structure) return add_members(cell);
  if (kind == TypeKind::map) return add_entries(cell);
  rows::check(static_cast<arrow::ListBuilder&>(*builder_).Append());
  for (const Cell* element = cell.first(); element != cell.next(); element = element->next())
    children_[0].add(*element);
}

void ColumnBuilder::add_entries(const Cell& object) {
  rows::check(static_cast<arrow::MapBuilder&>(*builder_).Append());
  std::set<std::string_view> keys;
  for (const Cell* entry = object.first(); entry != object.next(); entry = entry->next()) {
    if (!keys.insert(entry->key).second) fail_invalid("the key '{}' is given twice", entry->key);
    children_[0].add({.kind = CellKind::string, .text = entry->key});
    children_[1].add(*entry);
  }
}

void ColumnBuilder::add_members(const Cell& object) {
  const std::vector<Field>& fields = field_.type.fields;
  rows::check(static_cast<arrow::StructBuilder&>(*builder_).Append());
  ++objects_;
  const auto in_column = [&](std::size_t child, auto add_it) {
    try {
      if (std::exchange(last_seen_[child], objects_) == objects_) fail_invalid("it is given twice");
      add_it(children_[child]);
    } catch (Error& error) {
      error.add_context(fmt::format("column '{}'", fields[child].name));
      throw;
    }
  };
  std::size_t position = 0;
  for (const Cell* member = object.first(); member != object.next(); member = member->next()) {
    const auto child =
        object.has_header_keys && position < places_.size()
            ? places_.as_before(position)
            : places_.at(position, member->key, [&] { return find_named(fields, member->key); });
    ++position;
    if (child) {
      in_column(*child, [&](ColumnBuilder& column) {
        if (!column.add_plain(*member)) column.add(*member);
      });
    } else if (!options_.ignores_extra_columns) {
      refuse_extra_column(member->key, fields);
    }
  }
  for (std::size_t child = 0; child < children_.size(); ++child) {
    if (last_seen_[child] != objects_) in_column(child, [](ColumnBuilder& column) { column.add_absent(); });
  }
}

}  // namespace icekeel::input
