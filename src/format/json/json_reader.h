#pragma once

// Private to this layer, because it includes simdjson.

#include <simdjson.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/properties.h"

namespace icekeel::inline format {

using JsonElement = simdjson::dom::element;

/// A parsed JSON document. Its elements and string views are valid as long as the document is.
class JsonDocument {
 public:
  /// Throws if `text` is not JSON, or is nested too deep.
  explicit JsonDocument(std::string_view text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  JsonElement root() const { return document_.root(); }

 private:
  simdjson::dom::document document_;
};

// Each of these throws an error that says what `name` should have been.
std::string_view as_text(JsonElement element, std::string_view name);
std::int64_t as_int64(JsonElement element, std::string_view name);
int as_int(JsonElement element, std::string_view name);
simdjson::dom::array as_array(JsonElement element, std::string_view name);

/// A JSON object with typed members. A member that is null counts as absent.
/// The plain accessors throw if it is absent; all throw if it has the wrong type.
class JsonObject {
 public:
  JsonObject(JsonElement element, std::string_view name);

  simdjson::dom::object members() const { return object_; }
  std::optional<JsonElement> find(std::string_view key) const;
  JsonElement at(std::string_view key) const;
  bool has(std::string_view key) const { return find(key).has_value(); }

  std::string text(std::string_view key) const { return std::string(as_text(at(key), key)); }
  std::int64_t int64(std::string_view key) const { return as_int64(at(key), key); }
  int integer(std::string_view key) const { return as_int(at(key), key); }
  bool boolean(std::string_view key) const;
  /// A timestamp, age or size: an integer within `limits::magnitude` of zero.
  std::int64_t quantity(std::string_view key) const;

  std::optional<std::string> optional_text(std::string_view key) const;
  std::optional<std::int64_t> optional_int64(std::string_view key) const;
  std::optional<int> optional_integer(std::string_view key) const;
  std::optional<std::int64_t> optional_quantity(std::string_view key) const;

  /// The items of an array, or none if it is absent.
  std::vector<JsonElement> items(std::string_view key) const;
  /// A map of strings, empty if absent. Numbers and booleans are taken as their text.
  Properties properties(std::string_view key) const;

 private:
  simdjson::dom::object object_;
};

}  // namespace icekeel::inline format
