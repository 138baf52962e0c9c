#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::inline base {

std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string to_hex(std::string_view bytes);
std::optional<std::string> parse_hex(std::string_view text);
/// Returns the 16 bytes of a UUID such as "f79c3e09-677c-4bbd-a479-3f349cb785e7".
std::optional<std::string> parse_uuid(std::string_view text);
/// The inverse of `parse_uuid`. `bytes` must be 16 long.
std::string format_uuid(std::string_view bytes);

/// Whether `text` is decimal digits only, and at least `least` of them.
bool is_digits(std::string_view text, std::size_t least);
/// The whole of `text` as a decimal integer, or nothing.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// The whole of `text` as a finite number, or nothing.
std::optional<double> parse_number(std::string_view text);

/// One UTF-8 sequence. A byte that starts no valid sequence has length 1 and no value.
struct CodePoint {
  std::optional<char32_t> value;
  std::size_t length = 1;
};
/// `text` must not be empty.
CodePoint first_code_point(std::string_view text);
CodePoint final_code_point(std::string_view text);
/// The first `count` code points of `text`, or all of it.
std::string_view first_code_points(std::string_view text, std::size_t count);
bool is_utf8(std::string_view text);
std::string to_utf8(char32_t code_point);

/// True for code points that move the cursor, restyle a terminal or reorder the text around them.
bool is_control(char32_t code_point);

/// Returns `text` with control characters and invalid UTF-8 escaped, so that it is safe on a terminal.
std::string printable(std::string_view text);

/// Whether a property of this name is likely to hold a password, key or token.
bool names_a_secret(std::string_view key);

/// `text` as one word of a shell command.
std::string shell_quote(std::string_view text);

/// Whether `text` matches a pattern of `*`, `?` and `[...]`.
bool glob_matches(const std::string& pattern, const std::string& text);
bool is_glob(std::string_view text);

/// "Did you mean 'x'?" for the candidate nearest to `typed`, or "" if none is near.
std::string did_you_mean(std::string_view typed, std::span<const std::string> candidates);
/// `did_you_mean`, or failing that a sentence that lists the candidates.
std::string suggest_one_of(std::string_view typed, std::span<const std::string> candidates);

}  // namespace icekeel::inline base
