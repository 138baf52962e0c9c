#pragma once

// Feeds carry versions, offsets and times as text, whose byte order is not the intended order. No single
// interpretation is assumed: two texts are ordered only if every interpretation that fits both agrees.

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "input/options.h"

namespace icekeel::edit {

/// Compares as numbers, as times, part by part, and as words. The result is unordered if those disagree, or
/// if none fits.
std::partial_ordering compare_texts(std::string_view a, std::string_view b,
                                    std::optional<input::DateOrder> date_order);

/// Compares two texts of which one is known to be a number. The result is unordered if the other is not a
/// number.
std::partial_ordering compare_numbers(std::string_view a, std::string_view b);

/// A sentence with the expressions of `column` that would put two such texts in order.
std::string ways_to_order(std::string_view column, std::string_view a, std::string_view b);

/// Compares in natural order, so that "batch-9" is before "batch-10".
std::strong_ordering compare_names(std::string_view a, std::string_view b);

}  // namespace icekeel::edit
