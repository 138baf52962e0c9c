#include "base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cassert>
#include <charconv>
#include <cmath>
#include <numeric>

namespace icekeel::inline base {
namespace {

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
  if (error != std::errc{} || end != last) return std::nullopt;
  return number;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string uppercase(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return upper;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const auto end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) break;
    text.remove_prefix(end + 1);
    if (text.empty()) parts.emplace_back();
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  boost::algorithm::hex_lower(bytes, std::back_inserter(hex));
  return hex;
}

std::optional<std::string> parse_hex(std::string_view text) {
  // Boost would throw, and callers try many names that are not hex.
  if (text.size() % 2 != 0 || text.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos)
    return std::nullopt;
  return boost::algorithm::unhex(std::string(text));
}

std::optional<std::string> parse_uuid(std::string_view text) {
  const std::string digits = replace_all(text, "-", "");
  return text.size() == 36 && digits.size() == 32 ? parse_hex(digits) : std::nullopt;
}

std::string format_uuid(std::string_view bytes) {
  boost::uuids::uuid uuid;
  assert(bytes.size() == uuid.size());
  bytes.copy(reinterpret_cast<char*>(uuid.begin()), uuid.size());
  return boost::uuids::to_string(uuid);
}

bool is_digits(std::string_view text, std::size_t least) {
  return text.size() >= least && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

CodePoint first_code_point(std::string_view text) {
  assert(!text.empty());
  utf8proc_int32_t value = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &value);
  if (length <= 0) return {};
  return {static_cast<char32_t>(value), static_cast<std::size_t>(length)};
}

CodePoint final_code_point(std::string_view text) {
  assert(!text.empty());
  for (std::size_t length = 1; length <= std::min<std::size_t>(text.size(), 4); ++length) {
    const CodePoint found = first_code_point(text.substr(text.size() - length));
    if (found.value && found.length == length) return found;
  }
  return {};
}

std::string_view first_code_points(std::string_view text, std::size_t count) {
  std::size_t length = 0;
  for (; count > 0 && length < text.size(); --count) length += first_code_point(text.substr(length)).length;
  return text.substr(0, length);
}

bool is_utf8(std::string_view text) {
  return simdjson::validate_utf8(text);
}

std::string to_utf8(char32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(),
          bytes.begin() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data())};
}

bool is_control(char32_t code_point) {
  return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
         (code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [value, length] = first_code_point(text);
    if (value && !is_control(*value)) {
      safe += text.substr(0, length);
    } else if (length == 1) {
      safe += "\\x" + to_hex(text.substr(0, 1));
    } else {
      safe += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*value));
    }
    text.remove_prefix(length);
  }
  return safe;
}

bool names_a_secret(std::string_view key) {
  constexpr std::array<std::string_view, 12> words = {
      "authorization", "connection-string", "shared-key", "secret",  "password",    "passwd",
      "token",         "credential",        "access-key", "api-key", "account-key", "private-key"};
  const std::string name = replace_all(replace_all(lowercase(key), "_", "-"), ".", "-");
  return std::ranges::any_of(words, [&](std::string_view word) { return name.contains(word); });
}

std::string shell_quote(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("_-./:=,@+%").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  if (printable(text) != text) {
    return "$'" + printable(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'")) + "'";
  }
  // SQL is full of single quotes, and reads better inside double ones when nothing there expands.
  if (text.contains('\'') && text.find_first_of("\"$`\\!") == std::string_view::npos) {
    return fmt::format("\"{}\"", text);
  }
  return "'" + replace_all(text, "'", "'\\''") + "'";
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool is_glob(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

std::string did_you_mean(std::string_view typed, std::span<const std::string> candidates) {
  const std::string wanted = lowercase(typed);
  const std::string* nearest = nullptr;
  std::size_t least = std::clamp<std::size_t>(wanted.size() / 3, 2, 4) + 1;
  for (const std::string& candidate : candidates) {
    const std::string lower = lowercase(candidate);
    const std::size_t distance = lower.ends_with("." + wanted) ? 1 : edit_distance(wanted, lower);
    if (distance < least && distance < lower.size()) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? fmt::format("Did you mean '{}'?", *nearest) : "";
}

std::string suggest_one_of(std::string_view typed, std::span<const std::string> candidates) {
  std::string suggestion = did_you_mean(typed, candidates);
  if (!suggestion.empty() || candidates.empty()) return suggestion;
  return fmt::format("Choose from: {}.", join(candidates, ", "));
}

}  // namespace icekeel::inline base
