#pragma once

// Feeds carry versions, offsets and times as text, whose bytes are not in the order that it means. No one
// reading is taken for granted: two texts are in order only if every reading that fits both agrees.

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "input/options.h"

namespace icekeel::edit {

/// As numbers, as times, part by part, and as words. Unordered if those disagree, or none fits.
std::partial_ordering compare_texts(std::string_view a, std::string_view b,
                                    std::optional<input::DateOrder> date_order);

/// Where one is known to be a number. Unordered if the other is not.
std::partial_ordering compare_numbers(std::string_view a, std::string_view b);

/// A sentence with the expressions of `column` that would put two such texts in order.
std::string ways_to_order(std::string_view column, std::string_view a, std::string_view b);

/// Runs of digits by their value, so that "batch-9" is before "batch-10".
std::strong_ordering compare_names(std::string_view a, std::string_view b);

}  // namespace icekeel::edit
