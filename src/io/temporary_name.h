#pragma once

#include <string>
#include <string_view>

#include "base/random.h"
#include "base/text.h"

namespace icekeel::io {

/// Returns the name that a local file has until it is complete. Other engines ignore such names.
inline std::string temporary_name() {
  return "." + random_uuid() + ".tmp";
}

inline bool is_temporary_name(std::string_view name) {
  constexpr std::size_t uuid_bytes = 36;
  return name.starts_with('.') && name.size() > uuid_bytes && name.substr(1 + uuid_bytes) == ".tmp" &&
         parse_uuid(name.substr(1, uuid_bytes));
}

}  // namespace icekeel::io
