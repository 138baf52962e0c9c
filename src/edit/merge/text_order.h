#pragma once

// Text in a column of --order-by, whose bytes need not be in the order that it means.

#include <string_view>

namespace icekeel {

/// Whether both are numbers or times, and `lower`, which is so as text, is or may be the greater.
bool is_misordered(std::string_view lower, std::string_view higher);
/// Whether they hold digits that do not line up, as in "log.9:1500" and "log.10:150". False for two times.
bool are_misaligned(std::string_view lower, std::string_view higher);

[[noreturn]] void refuse_text_order(std::string_view column, std::string_view lower, std::string_view higher);

}  // namespace icekeel
