#pragma once

#include <map>
#include <memory>

#include "input/names.h"
#include "input/text/json_cells.h"
#include "input/values/value_format.h"
#include "rows/batch.h"

namespace arrow {
class ArrayBuilder;
}

namespace icekeel::input {

/// Throws the error for a column of an input that is not among `fields`.
[[noreturn]] void refuse_extra_column(std::string_view name, const std::vector<Field>& fields);
[[noreturn]] void refuse_null();

/// A builder of one field's array from cells. The members of an object are matched by name, and an absent
/// member takes its write default. The constructor's arguments must outlive the builder, which is unusable
/// after an error.
class ColumnBuilder {
 public:
  /// `value_formats` are by field id.
  ColumnBuilder(const Field& field, const std::map<int, ValueFormat>& value_formats,
                const InputOptions& options);

  /// `tell` is called for each member, at any depth, that an object lacks.
  void on_absence(const std::function<void(const Field&)>& tell);
  void add(const Cell& cell);
  rows::ArrayPtr finish();

 private:
  ColumnBuilder(const Field& field, std::shared_ptr<arrow::ArrayBuilder> builder,
                const std::map<int, ValueFormat>& value_formats, const InputOptions& options);

  /// A fast path for a value in canonical form. For any other value, adds nothing and returns false.
  bool add_plain(const Cell& cell);
  void add_null();
  void add_absent();
  void add_value(const Value& value);
  void add_variant(const Cell& cell);
  void add_nested(const Cell& cell);
  void add_members(const Cell& object);
  void add_entries(const Cell& object);

  const Field& field_;
  const InputOptions& options_;
  std::shared_ptr<arrow::ArrayBuilder> builder_;
  ValueReader reader_;
  Value default_;
  std::function<void(const Field&)> absence_handler_;
  std::vector<ColumnBuilder> children_;
  KeyIndexCache places_;
  /// By child: the number of the last object that had it.
  std::vector<std::int64_t> last_seen_;
  std::int64_t objects_ = 0;
  /// Parses a nested value that is written as JSON inside a CSV field.
  std::shared_ptr<JsonCells> parser_;
};

}  // namespace icekeel::input
