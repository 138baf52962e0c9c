#include "base/bounded_json.h"

#include "base/json.h"

namespace icekeel {

Json parse_bounded_json(std::string_view text) {
  constexpr int deepest = 32;
  bool is_too_deep = false;
  const auto keeps = [&](int depth, Json::parse_event_t, const Json&) {
    is_too_deep = is_too_deep || depth > deepest;
    return !is_too_deep;
  };
  Json json = Json::parse(text, keeps, /*allow_exceptions=*/false);
  return is_too_deep || json.is_discarded() ? Json() : std::move(json);
}

}  // namespace icekeel
