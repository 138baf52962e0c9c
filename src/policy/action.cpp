#include "policy/action.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace icekeel::policy {

std::span<const Action> all_actions() {
  static constexpr std::array actions = {
      Action::expire_rows, Action::compact, Action::compact_deletes, Action::compact_manifests,
      Action::analyze,     Action::expire,  Action::orphans};
  return actions;
}

std::string_view to_string(Action action) {
  constexpr std::array<std::string_view, 7> names = {
      "expire-rows", "compact", "compact-deletes", "compact-manifests", "analyze", "expire", "orphans"};
  return names.at(std::to_underlying(action));
}

Action parse_action(std::string_view name, std::string_view flag) {
  std::vector<std::string> names;
  for (const Action action : all_actions()) {
    if (to_string(action) == name) return action;
    names.emplace_back(to_string(action));
  }
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not an action", flag, name),
              suggest_one_of(name, names));
}

}  // namespace icekeel::policy
