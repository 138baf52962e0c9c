#pragma once

// Where a change stands in its feed's order, as bytes that can be stored. An order value has a part for each
// term of --order-by. A part keeps its kind, not its column's type, since a feed's own column may be inferred
// differently from one run to the next.

#include <compare>
#include <string>
#include <string_view>

#include "format/values/types.h"
#include "input/options.h"
#include "rows/batch.h"

namespace icekeel::edit {

/// Appends a value of a primitive type, or a list of such values.
void append_order_part(std::string& order, const Type& type, const arrow::Array& values, std::int64_t row);
/// Appends a position in the feed's own log.
void append_position_part(std::string& order, std::string_view position);

/// The result of comparing two order values.
struct OrderComparison {
  std::partial_ordering result = std::partial_ordering::equivalent;
  /// If the result is unordered, the term at fault and its two values.
  std::size_t term = 0;
  std::string_view first;
  std::string_view second;
};

/// Compares the parts that both values have. Null is the lowest.
OrderComparison compare_orders(std::string_view a, std::string_view b,
                               std::optional<input::DateOrder> date_order);

/// The first term that is null.
std::optional<std::size_t> null_term_of(std::string_view order);
/// Whether `order` belongs to a change whose feed gives no position, so that only the order of the runs can
/// count.
bool lacks_position(std::string_view order);
bool is_full_load(std::string_view order);

}  // namespace icekeel::edit
