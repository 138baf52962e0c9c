#include "catalog/places.h"

#include <algorithm>
#include <filesystem>

#include "io/location.h"

namespace icekeel::catalog {
namespace fs = std::filesystem;
namespace {

std::string without_last_slash(std::string location) {
  while (location.size() > 1 && location.ends_with('/')) location.pop_back();
  return location;
}

/// Follows symbolic links, as far as the path exists.
std::string resolved(std::string_view location) {
  const auto path = io::local_path(location);
  if (!path || path->empty()) return without_last_slash(std::string(location));
  std::error_code unreachable;
  const fs::path real = fs::weakly_canonical(fs::absolute(*path), unreachable);
  return without_last_slash(unreachable ? *path : real.string());
}

}  // namespace

std::string recorded_location(std::string_view typed, std::span<const io::RemapRule> rules) {
  const auto path = io::local_path(typed);
  if (!path) return without_last_slash(std::string(typed));
  for (const io::RemapRule& rule : rules) {
    if (const auto rest = io::strip_folder(resolved(typed), resolved(rule.to)))
      return without_last_slash(rule.from) + *rest;
  }
  return "file://" + without_last_slash(fs::absolute(*path).lexically_normal().string());
}

bool is_same_location(std::string_view a, std::string_view b) {
  return io::strip_folder(resolved(a), resolved(b)) == "";
}

bool is_in_copy(const std::string& path, std::span<const io::RemapRule> rules) {
  // One folder may lie inside the other, so the nearer one decides.
  const auto distance = [real = resolved(path)](const std::string& folder) {
    const auto rest = io::strip_folder(real, resolved(folder));
    return rest ? rest->size() : std::string::npos;
  };
  std::size_t from_copy = std::string::npos;
  std::size_t from_original = std::string::npos;
  for (const io::RemapRule& rule : rules) {
    from_copy = std::min(from_copy, distance(rule.to));
    from_original = std::min(from_original, distance(rule.from));
  }
  return from_copy != std::string::npos && from_copy <= from_original;
}

}  // namespace icekeel::catalog
