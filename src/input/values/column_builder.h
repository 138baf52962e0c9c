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

/// Makes an array of one field from cells. The members of an object are matched by name, and one that is
/// absent takes its write default. Its arguments must outlive it, and it is of no use after an error.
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

  /// A short cut for a value that is spelled as programs do. False, with nothing added, for any other.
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
  std::function<void(const Field&)> tell_absence_;
  std::vector<ColumnBuilder> children_;
  KeyPlaces places_;
  /// By child: the number of the last object that had it.
  std::vector<std::int64_t> last_seen_;
  std::int64_t objects_ = 0;
  /// For a nested value that is spelled as JSON inside a field.
  std::shared_ptr<JsonCells> parser_;
};

}  // namespace icekeel::input
