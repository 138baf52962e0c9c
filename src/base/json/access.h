#pragma once

// Reading JSON that came from outside the process: one parser with a depth limit, and the accessors.

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/fwd.h"

namespace icekeel::inline base {

/// The reason that text could not be parsed as JSON.
struct JsonError {
  bool is_too_deep = false;
  /// The parser's message, unless `is_too_deep`. It quotes the input, so never show it for input that may
  /// hold a secret.
  std::string message;
};

/// Refuses more than `max_depth` nested arrays and objects, since copying and writing JSON recurse.
std::expected<Json, JsonError> parse_json(std::string_view text, int max_depth);
/// Parses what a server or a client sent. Returns null if the text is not JSON, or nests more than
/// `max_depth` deep.
Json parse_bounded_json(std::string_view text, int max_depth = 32);

// Strict accessors. Each throws, naming the key, if the member is absent or of another type. Null counts as
// absent.
const Json& object_at(const Json& object, const char* key);
const Json& list_at(const Json& object, const char* key);
std::string text_at(const Json& object, const char* key);
std::vector<std::string> texts_at(const Json& object, const char* key);
bool flag_at(const Json& object, const char* key);
/// The number must be between `least` and `limits::magnitude`.
std::int64_t number_at(const Json& object, const char* key, std::int64_t least = 0);

// These allow an absent member, and still throw for one of another type.
bool has_member(const Json& object, const char* key);
std::optional<std::string> optional_text_at(const Json& object, const char* key);
std::optional<std::int64_t> optional_number_at(const Json& object, const char* key, std::int64_t least = 0);

// Lenient accessors. They take any JSON value, and treat a member of another type as absent.
const Json& member_or_null(const Json& json, std::string_view key);
std::string text_or_empty(const Json& json, std::string_view key);
const Json& list_or_empty(const Json& json, std::string_view key);

// Lenient accessors by JSON Pointer, such as "/Status/State".
const Json& value_at_path(const Json& json, std::string_view path);
std::string text_at_path(const Json& json, std::string_view path);

/// The member at a path such as "summary.operation", or `nullptr`. A key may hold dots itself, so every way
/// to split the path is tried.
const Json* find_dotted_path(const Json& json, std::string_view path);

}  // namespace icekeel::inline base
