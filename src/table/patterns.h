#pragma once

#include <string>

#include "base/text.h"

namespace icekeel::table {

/// Whether `pattern`, a namespace or a glob, could match a table of `ns`, whose tables are not known.
inline bool may_match_in(const std::string& pattern, const std::string& ns) {
  const std::string prefix = ns + ".";
  if (!is_glob(pattern)) return prefix.starts_with(pattern + ".");
  // It could match if some prefix of the pattern matches the namespace and its dot.
  for (std::size_t length = 1; length <= pattern.size(); ++length) {
    if (glob_matches(pattern.substr(0, length), prefix)) return true;
  }
  return glob_matches(pattern, ns);
}

}  // namespace icekeel::table
