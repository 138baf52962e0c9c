#include "io/remap.h"

#include <algorithm>

#include "base/error.h"
#include "io/location.h"
#include "io/routed_store.h"

namespace icekeel::io {
namespace {

bool starts_a_location(std::string_view text) {
  return text.starts_with('/') || text.starts_with("./") || text.starts_with("../") ||
         !scheme_of(text).empty();
}

}  // namespace

RemapRule parse_remap_rule(std::string_view text) {
  auto split = text.find('=');
  for (auto at = split; at != std::string_view::npos; at = text.find('=', at + 1)) {
    if (!starts_a_location(text.substr(at + 1))) continue;
    split = at;
    break;
  }
  if (split == std::string_view::npos || split == 0 || split + 1 == text.size()) {
    throw Error(ErrorKind::usage, fmt::format("--remap: '{}' is not OLD=NEW", text),
                "For example: --remap s3://bucket/warehouse=/data/warehouse");
  }
  return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

std::string remap(std::string_view location, std::span<const RemapRule> rules) {
  for (const RemapRule& rule : rules) {
    if (const auto rest = strip_folder(location, rule.from)) {
      return rest->empty() ? rule.to : child_of(rule.to, rest->substr(1));
    }
  }
  return std::string(location);
}

std::shared_ptr<const Store> with_remap(std::shared_ptr<const Store> inner, std::vector<RemapRule> rules) {
  if (rules.empty()) return inner;
  return make_routed_store([inner = std::move(inner), rules = std::move(rules)](std::string_view location,
                                                                                Purpose purpose) {
    const auto matches = [&](const RemapRule& rule) { return strip_folder(location, rule.from).has_value(); };
    // To protect the original table, a write to a location that no rule remaps is refused.
    if (purpose == Purpose::change && std::ranges::none_of(rules, matches)) {
      throw Error(ErrorKind::usage,
                  "no --remap rule matches this location, so writing there could change the original table",
                  "Add a --remap for the table's location, or leave --remap out.");
    }
    return Route{inner.get(), remap(location, rules)};
  });
}

}  // namespace icekeel::io
