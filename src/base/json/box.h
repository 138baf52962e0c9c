#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/json/fwd.h"

namespace icekeel::inline base {

/// A JSON value that can be a struct member without the struct's header including the JSON library. It has
/// value semantics. Include base/json/json.h to access the value.
class JsonBox {
 public:
  /// Holds JSON null.
  JsonBox();
  /// Holds an object with these members, in this order.
  JsonBox(std::initializer_list<std::pair<std::string_view, Json>> members);
  /// This is a template so that a braced list is never mistaken for a JSON array.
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
