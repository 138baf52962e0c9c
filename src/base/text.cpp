#include "base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>

namespace icekeel {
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
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const char byte : bytes) {
    hex += digits[static_cast<unsigned char>(byte) >> 4];
    hex += digits[byte & 15];
  }
  return hex;
}

std::optional<std::string> parse_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); i += 2) {
    std::uint8_t byte = 0;
    const char* last = &text[i] + 2;
    if (std::from_chars(&text[i], last, byte, 16).ptr != last) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<std::string> parse_uuid(std::string_view text) {
  const std::string digits = replace_all(text, "-", "");
  return text.size() == 36 && digits.size() == 32 ? parse_hex(digits) : std::nullopt;
}

std::string format_uuid(std::string_view bytes) {
  std::string text = to_hex(bytes);
  for (const std::size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return text;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return {};
  char32_t value = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    value = value << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> smallest = {0, 0, 0x80, 0x800, 0x10000};
  if (value < smallest.at(length) || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) return {};
  return {value, length};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const CodePoint first = first_code_point(text);
    if (!first.value) return false;
    text.remove_prefix(first.length);
  }
  return true;
}

std::string to_utf8(char32_t code_point) {
  if (code_point < 0x80) return {static_cast<char>(code_point)};
  const int followers = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  std::string bytes(1, static_cast<char>(0xff80U >> followers | code_point >> (6 * followers)));
  for (int i = followers - 1; i >= 0; --i)
    bytes += static_cast<char>(0x80U | (code_point >> (6 * i) & 0x3fU));
  return bytes;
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

}  // namespace icekeel
