#pragma once

// The practice behind the findings, from pack.json.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/fwd.h"
#include "base/properties.h"

namespace icekeel::diagnosis {

struct Citation {
  std::string title;
  std::string url;
};

struct Practice {
  std::string id;
  std::string title;
  /// The ids of those that it explains.
  std::vector<std::string> findings;
  std::vector<std::string> paragraphs;
  /// Iceberg's, each with what it does.
  Properties properties;
  /// Ours, each with its default.
  Properties thresholds;
  std::vector<Citation> sources;
};

std::span<const Practice> all_practices();
/// By its own id or that of a finding. Throws a usage error with a suggestion.
const Practice& find_practice(std::string_view name);

Json to_json(const Practice& practice);

}  // namespace icekeel::diagnosis
