#include "verify/check/problem.h"

#include <array>
#include <utility>

namespace icekeel::verify {

std::string_view to_string(ProblemKind kind) {
  constexpr std::array names = {
      "broken-metadata",       "broken-ref",     "broken-manifest-list",   "broken-manifest",
      "missing-file",          "truncated-file", "unreadable-file",        "duplicate-file",
      "duplicate-vector",      "wrong-size",     "wrong-statistics",       "wrong-split-offsets",
      "wrong-manifest-counts", "wrong-summary",  "missing-statistics-file"};
  return names.at(std::to_underlying(kind));
}

std::string_view to_string(ProblemScope scope) {
  constexpr std::array names = {"current", "history", "past"};
  return names.at(std::to_underlying(scope));
}

}  // namespace icekeel::verify
