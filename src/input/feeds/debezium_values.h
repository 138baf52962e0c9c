#pragma once

// Debezium writes dates and times as integers, and decimals and bytes in base64. This converts them to
// ordinary text, using the event's own schema if it has one, and otherwise the type of the table's column.

#include <deque>
#include <string>
#include <vector>

#include "format/values/types.h"
#include "input/cell.h"
#include "input/options.h"

namespace icekeel::input {

/// Returns the member, or null unless `object` is an object whose member `key` has a non-null value.
const Cell* member_of(const Cell* object, std::string_view key);
/// Returns the text of that member, or empty.
std::string_view text_at(const Cell* object, std::string_view key);

/// A converter of Debezium's encoded values to ordinary text cells. `options` must outlive it.
class DebeziumValues {
 public:
  explicit DebeziumValues(const InputOptions& options) : options_(options) {}

  /// Frees the texts of earlier cells. `has_nanos` if the event's connector ever counts nanoseconds.
  void start_event(bool has_nanos);
  /// Appends the value and all that is inside it. `schema` and `type` may each be null.
  void append(const Cell& value, const Cell* schema, const Type* type, std::vector<Cell>& cells);

 private:
  Cell normalized(const Cell& value, const Cell* schema, const Type* type);
  std::optional<std::string> format_ticks(std::int64_t count, std::string_view name, const Type* type) const;
  std::int64_t unit_of(std::int64_t count, const Type& type) const;
  std::optional<std::string> decoded(std::string_view text, bool is_also_plain) const;

  const InputOptions& options_;
  bool has_nanos_ = false;
  std::deque<std::string> texts_;
};

}  // namespace icekeel::input
