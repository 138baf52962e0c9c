#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace icekeel::policy {

/// In the order that they run.
enum class Action : std::uint8_t { compact, compact_deletes, compact_manifests, expire, orphans };

/// "compact-deletes".
std::string_view to_string(Action action);
/// Throws a usage error that names `flag`.
Action parse_action(std::string_view name, std::string_view flag);
std::span<const Action> all_actions();

}  // namespace icekeel::policy
