#pragma once

// The best-practice articles behind the findings, from pack.json.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/fwd.h"
#include "base/properties.h"

namespace icekeel::diagnosis {

/// A link to a page that an article is based on.
struct Citation {
  std::string title;
  std::string url;
};

/// One best-practice article, as `icekeel explain` prints it.
struct Practice {
  std::string id;
  std::string title;
  /// The ids of the findings that the article explains.
  std::vector<std::string> findings;
  std::vector<std::string> paragraphs;
  /// The relevant Iceberg table properties, each with a description.
  Properties properties;
  /// The relevant icekeel thresholds, each with its default.
  Properties thresholds;
  std::vector<Citation> sources;
};

std::span<const Practice> all_practices();
/// Finds an article by its id or a finding's id. Throws a usage error with a suggestion.
const Practice& find_practice(std::string_view name);

Json to_json(const Practice& practice);

}  // namespace icekeel::diagnosis
