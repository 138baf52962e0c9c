#pragma once

// The times of the week at which `serve` may repair a table.

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace icekeel::policy {

/// A weekly maintenance window, in UTC. A window that ends before it starts runs past midnight, and belongs
/// to the day on which it starts.
struct Window {
  /// Monday is 0.
  std::bitset<7> days;
  std::int64_t start_ms = 0;
  std::int64_t length_ms = 0;
};

/// "02:00-05:00", "sat,sun 00:00-24:00" or "mon-fri 22:00-04:00".
std::optional<Window> parse_window(std::string_view text);

/// How much longer the windows stay open, up to a day. Zero if all are closed.
std::int64_t open_for_ms(std::span<const Window> windows, std::int64_t now_ms);

/// The first time from `now_ms` on at which a window is open. Nothing if there is no window.
std::optional<std::int64_t> next_open_ms(std::span<const Window> windows, std::int64_t now_ms);

}  // namespace icekeel::policy
