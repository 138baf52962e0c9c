#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace icekeel::policy {

/// A kind of maintenance step. The values are in the order in which a plan runs them.
enum class Action : std::uint8_t {
  expire_rows,
  compact,
  compact_deletes,
  compact_manifests,
  analyze,
  expire,
  orphans
};

/// The action's name in flags and JSON, such as "compact-deletes".
std::string_view to_string(Action action);
/// Throws a usage error that names `flag`.
Action parse_action(std::string_view name, std::string_view flag);
std::span<const Action> all_actions();

}  // namespace icekeel::policy
