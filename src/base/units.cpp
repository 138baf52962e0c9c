#include "base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace icekeel::inline base {
namespace {

constexpr double largest_whole = 0x1p61;

struct Quantity {
  double number;
  std::string unit;
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  text = trim(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number(text.substr(0, digits));
  if (!number) return std::nullopt;
  return Quantity{*number, lowercase(trim(text.substr(digits)))};
}

std::optional<std::int64_t> scaled(double number, std::int64_t unit) {
  const double product = number * static_cast<double>(unit);
  if (product >= largest_whole) return std::nullopt;
  return std::llround(product);
}

/// One decimal below ten, none above, and never a trailing ".0".
std::string short_number(double number) {
  if (std::abs(number) >= 9.95) return format_count(std::llround(number));
  std::string text = fmt::format("{:.1f}", number);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

}  // namespace

std::optional<std::int64_t> parse_size(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity) return std::nullopt;
  const std::string_view unit = quantity->unit;
  if (unit.empty() || unit == "b") return scaled(quantity->number, 1);
  const auto power = std::string_view("kmgtp").find(unit.front());
  const std::string_view suffix = unit.substr(1);
  if (power == std::string_view::npos || (!suffix.empty() && suffix != "b" && suffix != "ib")) {
    return std::nullopt;
  }
  return scaled(quantity->number, kib << (10 * power));
}

std::optional<std::int64_t> parse_age(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 6> units = {
      {{"ms", 1}, {"s", second_ms}, {"m", minute_ms}, {"h", hour_ms}, {"d", day_ms}, {"w", 7 * day_ms}}};
  // Other tools write months as "3M", and three minutes in their place would expire a table's history.
  if (trim(text).ends_with('M')) return std::nullopt;
  if (const auto quantity = parse_quantity(text)) {
    for (const auto& [name, unit_ms] : units) {
      if (quantity->unit == name) return scaled(quantity->number, unit_ms);
    }
  }
  return std::nullopt;
}

std::string format_bytes(std::int64_t bytes) {
  if (bytes < kib) return fmt::format("{} B", bytes);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double number = static_cast<double>(bytes) / kib;
  std::size_t unit = 0;
  for (; number >= 1023.5; ++unit) number /= kib;
  return fmt::format("{} {}", short_number(number), units.at(unit));
}

std::string format_count(std::int64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_duration(std::int64_t duration_ms) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 4> units = {
      {{"day", day_ms}, {"hour", hour_ms}, {"minute", minute_ms}, {"second", second_ms}}};
  for (const auto& [name, unit_ms] : units) {
    if (duration_ms < unit_ms) continue;
    const std::string number = short_number(static_cast<double>(duration_ms) / static_cast<double>(unit_ms));
    return fmt::format("{} {}{}", number, name, number == "1" ? "" : "s");
  }
  return fmt::format("{} ms", duration_ms);
}

std::string format_percent(double share) {
  if (share > 0 && share < 0.001) return "under 0.1%";
  return short_number(std::min(share * 100, largest_whole)) + "%";
}

std::optional<double> ratio(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::int64_t to_whole(double value) {
  return static_cast<std::int64_t>(std::clamp(value, -largest_whole, largest_whole));
}

}  // namespace icekeel::inline base
