#pragma once

// From the text of a cell to a value of its column's type.

#include <chrono>

#include "format/values/value.h"
#include "input/cell.h"
#include "input/options.h"

namespace icekeel::input {

/// How one column of one file formats its values, as far as that is known.
struct ValueFormat {
  std::optional<char> decimal_mark;
  /// The file is separated by semicolons, which suggests that the decimal mark is a comma.
  bool expects_commas = false;
  std::optional<DateOrder> date_order;
  /// The one currency symbol that the column's numbers may have.
  std::string currency;
  /// For a text column, the words that could mean either null or text, as `null_word_bit`s.
  std::uint32_t ambiguous_nulls = 0;
};

/// Whether `text` is a null marker such as "NULL" or "N/A", which means null in any column that is not text.
bool is_null_word(std::string_view text);
/// Returns a distinct bit for each null marker, and zero for empty or any other text.
std::uint32_t null_word_bit(std::string_view text);
/// Whether `text` is NaN as pandas writes it for a missing value of any type.
bool is_nan_word(std::string_view text);

/// A parser of the cells of one primitive column. `options` must outlive it.
class ValueReader {
 public:
  ValueReader(Type type, ValueFormat value_format, const InputOptions& options);

  /// Throws if the cell is not exactly a value of the type, or is ambiguous. Only a float or a double is
  /// rounded.
  Value read(const Cell& cell) const;
  /// Whether a point in the cell can only be the decimal mark.
  bool takes_point(const Cell& cell) const {
    return cell.kind == CellKind::number ||
           value_format_.decimal_mark.value_or(value_format_.expects_commas ? ',' : '.') == '.';
  }
  /// For a text column. Throws if the cell could be either null or text.
  void check_is_text(const Cell& cell) const {
    if (value_format_.ambiguous_nulls != 0 && cell.text.size() <= max_null_word) check_short_text(cell);
  }

 private:
  static constexpr std::size_t max_null_word = 4;

  void check_short_text(const Cell& cell) const;
  std::optional<Value> read_boolean(std::string_view text) const;
  std::optional<Value> read_quickly(std::string_view text, bool has_point) const;
  std::optional<Value> read_numeric(std::string_view text) const;
  std::optional<Value> read_temporal(std::string_view text) const;
  std::optional<Value> read_epoch(std::string_view text) const;
  std::optional<Value> to_ticks(Int128 nanos, std::string_view text) const;
  std::int64_t to_instant(std::int64_t local_seconds, std::optional<int> offset_seconds,
                          std::string_view text) const;

  Type type_;
  ValueFormat value_format_;
  const InputOptions& options_;
  /// Null for UTC.
  const std::chrono::time_zone* zone_ = nullptr;
};

}  // namespace icekeel::input
