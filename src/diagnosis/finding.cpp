#include "diagnosis/finding.h"

#include <array>
#include <utility>

namespace icekeel::diagnosis {

std::string_view to_string(Severity severity) {
  constexpr std::array<std::string_view, 3> names = {"low", "medium", "high"};
  return names.at(std::to_underlying(severity));
}

std::optional<Severity> parse_severity(std::string_view text) {
  for (const Severity severity : {Severity::low, Severity::medium, Severity::high}) {
    if (to_string(severity) == text) return severity;
  }
  return std::nullopt;
}

}  // namespace icekeel::diagnosis
