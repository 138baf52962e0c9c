#pragma once

// The JSON files that one run writes and a later one reads: saved plans and receipts.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace icekeel {

struct StoredFormat {
  std::string_view name;
  int version = 0;
};

/// An object that says what it is.
Json start_stored_json(const StoredFormat& format);
/// Throws for text that is not JSON, is of another format, or is of a later version.
Json parse_stored_json(std::string_view text, const StoredFormat& format);

// Each throws, naming the key, if the member is absent or of another type. Null counts as absent.
const Json& object_at(const Json& object, const char* key);
const Json& list_at(const Json& object, const char* key);
std::string text_at(const Json& object, const char* key);
std::vector<std::string> texts_at(const Json& object, const char* key);
bool flag_at(const Json& object, const char* key);
/// From `least` to `limits::magnitude`.
std::int64_t number_at(const Json& object, const char* key, std::int64_t least = 0);

bool has_member(const Json& object, const char* key);
std::optional<std::string> optional_text_at(const Json& object, const char* key);
std::optional<std::int64_t> optional_number_at(const Json& object, const char* key, std::int64_t least = 0);

}  // namespace icekeel
