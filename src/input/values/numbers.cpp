#include "input/values/numbers.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace icekeel::input {
namespace {

constexpr std::array<std::string_view, 5> number_spaces = {" ", "\t", "\u00a0", "\u202f", "\u2009"};
constexpr std::array<std::string_view, 2> minus_signs = {"-", "\u2212"};
constexpr std::array<std::string_view, 5> currencies = {"$", "€", "£", "¥", "₹"};

std::string_view take_first(std::string_view& text, std::span<const std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return choice;
  }
  return {};
}

std::string_view take_last(std::string_view& text, std::span<const std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.ends_with(choice)) continue;
    text.remove_suffix(choice.size());
    return choice;
  }
  return {};
}

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// Takes the sign and the currency from both ends.
void take_signs(std::string_view& text, WrittenNumber& number) {
  bool is_negative = text.size() > 2 && text.starts_with('(') && text.ends_with(')');
  if (is_negative) text = text.substr(1, text.size() - 2);
  const auto take_minus = [&](auto take) { is_negative = is_negative || !take(text, minus_signs).empty(); };
  take_minus(take_first);
  if (!is_negative && text.starts_with('+')) {
    constexpr std::size_t shortest_telephone = 8;
    text.remove_prefix(1);
    number.looks_like_a_code =
        text.size() >= shortest_telephone && !text.contains('.') && !text.contains(',');
  }
  number.currency = take_first(text, currencies);
  if (number.currency.empty()) number.currency = take_last(text, currencies);
  if (!number.currency.empty()) text = trim_spaces(text);
  take_minus(take_first);
  take_minus(take_last);
  if (is_negative) number.plain = "-";
}

/// Groups are of three digits; or, as in India, of two before the last.
bool take_whole_part(std::string_view& text, char decimal_mark, WrittenNumber& number) {
  const std::string_view first = take_digits(text);
  number.plain += first;
  number.whole_digits = static_cast<int>(first.size());
  number.looks_like_a_code = number.looks_like_a_code || (first.size() > 1 && first[0] == '0');
  const std::array<std::string_view, 7> separators = {
      decimal_mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"};
  const std::string_view separator = take_first(text, separators);
  if (separator.empty()) return true;
  if (first.empty() || first.size() > 3 || first[0] == '0') return false;
  number.is_grouped_by_spaces = separator == " ";
  std::string_view group;
  do {
    group = take_digits(text);
    if (group.size() != 3 && (group.size() != 2 || separator != ",")) return false;
    number.plain += group;
    number.whole_digits += static_cast<int>(group.size());
  } while (!take_first(text, {&separator, 1}).empty());
  return group.size() == 3;
}

bool take_exponent(std::string_view& text) {
  if (!text.starts_with('e') && !text.starts_with('E')) return true;
  text.remove_prefix(1);
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  return !take_digits(text).empty();
}

}  // namespace

std::string_view trim_spaces(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c < '\x7f'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  while (!take_first(text, number_spaces).empty() || !take_last(text, number_spaces).empty()) {
  }
  return text;
}

std::optional<WrittenNumber> read_number(std::string_view text, char decimal_mark) {
  constexpr std::size_t longest = 400;
  text = trim_spaces(text);
  if (text.empty() || text.size() > longest) return std::nullopt;
  WrittenNumber number;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (!is_digit(text.front()) || !is_digit(text.back())) take_signs(text, number);
  if (!take_whole_part(text, decimal_mark, number)) return std::nullopt;
  if (text.starts_with(decimal_mark)) {
    text.remove_prefix(1);
    const std::string_view fraction = take_digits(text);
    number.has_mark = true;
    number.scale = static_cast<int>(fraction.size());
    (number.plain += '.') += fraction;
  }
  number.has_exponent = !text.empty();
  number.plain += text;
  if (number.whole_digits + number.scale == 0 || !take_exponent(text) || !text.empty()) return std::nullopt;
  // Such as 12E345, which is likelier a part number than a quantity.
  if (number.has_exponent && !number.has_mark && !number.plain.substr(1).contains('-') &&
      !number.plain.contains('+'))
    number.looks_like_a_code = true;
  return number;
}

bool is_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::string_view whole = take_digits(text);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0')) return false;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    if (take_digits(text).empty()) return false;
  }
  return take_exponent(text) && text.empty();
}

bool is_infinite_or_nan(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() != 3 && text.size() != 8) return false;
  const std::string word = lowercase(text);
  return word == "nan" || word == "inf" || word == "infinity";
}

}  // namespace icekeel::input
