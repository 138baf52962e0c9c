#pragma once

// Debezium writes dates and times as counts, and decimals and bytes in base64. This spells them as any other
// file would: by the event's own schema if it has one, and otherwise by the type of the table's column.

#include <deque>
#include <string>
#include <vector>

#include "format/values/types.h"
#include "input/cell.h"
#include "input/options.h"

namespace icekeel::input {

/// Null unless `object` is one, and has the member with a value that is not null.
const Cell* member_of(const Cell* object, std::string_view key);
/// Its text, or nothing.
std::string_view text_at(const Cell* object, std::string_view key);

/// `options` must outlive it.
class DebeziumValues {
 public:
  explicit DebeziumValues(const InputOptions& options) : options_(options) {}

  /// Frees the texts of earlier cells. `has_nanos` if the event's connector ever counts nanoseconds.
  void start_event(bool has_nanos);
  /// Appends the value and all that is inside it. `schema` and `type` may each be null.
  void append(const Cell& value, const Cell* schema, const Type* type, std::vector<Cell>& cells);

 private:
  Cell spelled(const Cell& value, const Cell* schema, const Type* type);
  std::optional<std::string> spell_count(std::int64_t count, std::string_view name, const Type* type) const;
  std::int64_t unit_of(std::int64_t count, const Type& type) const;
  std::optional<std::string> decoded(std::string_view text, bool is_also_plain) const;

  const InputOptions& options_;
  bool has_nanos_ = false;
  std::deque<std::string> texts_;
};

}  // namespace icekeel::input
