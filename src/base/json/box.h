#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/json/fwd.h"

namespace icekeel::inline base {

/// A JSON value as a member of a struct, whose header then need not include the JSON library. It copies like
/// the value. Include base/json/json.h to look inside.
class JsonBox {
 public:
  /// Null.
  JsonBox();
  /// An object, with its members in this order.
  JsonBox(std::initializer_list<std::pair<std::string_view, Json>> members);
  /// A template, so that a braced list is never taken for a JSON array.
  template <std::same_as<Json> Value>
  JsonBox(Value json) : JsonBox() {
    **this = std::move(json);
  }
  static JsonBox empty_object();

  JsonBox(const JsonBox& other);
  JsonBox(JsonBox&& other) noexcept;
  JsonBox& operator=(JsonBox other) noexcept;
  ~JsonBox();

  Json& operator*();
  const Json& operator*() const;
  Json* operator->() { return &**this; }
  const Json* operator->() const { return &**this; }
  Json& operator[](const std::string& key);

 private:
  /// An empty pointer stands for JSON's null.
  std::unique_ptr<Json> json_;
};

}  // namespace icekeel::inline base
