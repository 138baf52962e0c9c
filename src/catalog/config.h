#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/properties.h"

namespace icekeel::catalog {

/// PyIceberg's configuration, read by PyIceberg's rules, so that its users need no extra setup.
struct Config {
  std::string default_catalog = "default";
  /// By name, in lower case. Nested keys are joined by dots.
  std::map<std::string, Properties, std::less<>> catalogs;
};

/// The first `.pyiceberg.yaml` that is not empty, from `$PYICEBERG_HOME`, `$HOME` and the working folder,
/// with the `PYICEBERG_*` variables of `environment` on top.
Config load_config(const Properties& environment);

/// The contents of one `.pyiceberg.yaml`; nothing if it is empty.
std::optional<Config> parse_config(const std::string& yaml);

}  // namespace icekeel::catalog
