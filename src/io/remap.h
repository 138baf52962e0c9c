#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/store.h"

namespace icekeel::io {

/// One `--remap` rule: files recorded under the folder `from` are really under `to`.
struct RemapRule {
  std::string from;
  std::string to;
};

/// Reads "OLD=NEW". Either side may hold an equals sign, as partition folders do.
RemapRule parse_remap_rule(std::string_view text);

/// `location` by the first rule that matches, or unchanged.
std::string remap(std::string_view location, std::span<const RemapRule> rules);

/// A store that remaps every location on its way to `inner`.
std::shared_ptr<const Store> with_remap(std::shared_ptr<const Store> inner, std::vector<RemapRule> rules);

}  // namespace icekeel::io
