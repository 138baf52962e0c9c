#pragma once

// Feeds carry offsets and times as text, whose bytes are not in the order that it means: "9" would follow
// "10".

#include <string>
#include <string_view>

#include "input/options.h"

namespace icekeel {

/// Texts of two kinds cannot be compared. `either` is for letters that could be a word or a hexadecimal
/// number.
enum class RankKind : std::uint8_t { null, either, digits, time, words };

struct TextRank {
  RankKind kind = RankKind::null;
  /// They compare as the texts of one kind are meant to.
  std::string bytes;
};

/// A number ranks by its value, a time by its instant, and an offset such as "log.9:1500" or "0/16B3748" part
/// by part. Throws for a date that can be read in two ways or not in `date_order`, and for other digits among
/// spaces or commas.
TextRank rank_of(std::string_view text, std::optional<DateOrder> date_order);

}  // namespace icekeel
