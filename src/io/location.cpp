#include "io/location.h"

#include <algorithm>

#include "base/text.h"

namespace icekeel::io {
namespace {

std::string_view without_last_slashes(std::string_view location) {
  while (location.size() > 1 && location.ends_with('/')) location.remove_suffix(1);
  return location;
}

}  // namespace

std::string comparable(std::string_view location) {
  if (auto path = local_path(location)) return *std::move(path);
  const std::string scheme = scheme_of(location);
  const std::string_view rest = location.substr(scheme.size());
  if (scheme == "abfs" || scheme == "abfss" || scheme == "wasb" || scheme == "wasbs") {
    // An Azure account has two host names, `blob` and `dfs`.
    const auto path = std::min(rest.find('/', std::string_view("://").size()), rest.size());
    return "abfs" + replace_all(rest.substr(0, path), ".blob.", ".dfs.") + std::string(rest.substr(path));
  }
  if (scheme == "gcs") return "gs" + std::string(rest);
  return (scheme == "s3a" || scheme == "s3n" ? "s3" : scheme) + std::string(rest);
}

std::string scheme_of(std::string_view location) {
  const auto colon = location.find(':');
  if (colon == std::string_view::npos) return {};
  const std::string name = lowercase(location.substr(0, colon));
  const bool is_name = std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '+' || c == '-' || c == '.';
  });
  return is_name && (name == "file" || location.substr(colon).starts_with(":/")) ? name : "";
}

std::optional<std::string> local_path(std::string_view location) {
  const std::string scheme = scheme_of(location);
  if (scheme.empty()) return std::string(location);
  if (scheme != "file") return std::nullopt;
  location.remove_prefix(std::string_view("file:").size());
  // PyIceberg writes "file://" before a relative path, so what follows is never taken for a host.
  if (location.starts_with("//")) location.remove_prefix(2);
  if (location.starts_with("localhost/")) location.remove_prefix(std::string_view("localhost").size());
  return std::string(location);
}

std::string child_of(std::string_view folder, std::string_view name) {
  return std::string(folder) + (folder.ends_with('/') ? "" : "/") + std::string(name);
}

std::string_view base_name(std::string_view location) {
  location = without_last_slashes(location);
  return location.substr(location.rfind('/') + 1);
}

std::string_view parent_of(std::string_view location) {
  location = without_last_slashes(location);
  const auto slash = location.rfind('/');
  if (slash == std::string_view::npos) return {};
  return location.substr(0, std::max<std::size_t>(slash, 1));
}

std::optional<std::string> strip_folder(std::string_view location, std::string_view prefix) {
  const std::string whole = comparable(location);
  std::string folder = comparable(prefix);
  if (folder.ends_with('/')) folder.pop_back();
  if (!whole.starts_with(folder)) return std::nullopt;
  std::string rest = whole.substr(folder.size());
  return rest.empty() || rest.starts_with('/') ? std::optional(std::move(rest)) : std::nullopt;
}

}  // namespace icekeel::io
