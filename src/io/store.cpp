#include "io/store.h"

namespace icekeel::io {

std::vector<std::optional<Error>> Store::remove_all(std::span<const std::string> locations) const {
  std::vector<std::optional<Error>> failures(locations.size());
  for (std::size_t i = 0; i < locations.size(); ++i) {
    try {
      remove(locations[i]);
    } catch (const Error& error) {
      failures[i] = error;
    }
  }
  return failures;
}

}  // namespace icekeel::io
