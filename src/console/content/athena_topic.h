#pragma once

#include "console/content/source.h"
#include "console/content/topic.h"

namespace icekeel::console {

/// The Athena workgroup and result location for the console's queries.
struct AthenaSettings {
  std::string workgroup = "primary";
  /// Where results go, for a workgroup that does not say. May be empty.
  std::string output_location;
};

/// Throws unless the query is read-only.
void check_only_reads(std::string_view query);

/// Starts the query at its first fetch, and only once however often that is repeated. A fetch that is
/// cancelled stops the query.
Topic athena_topic(const SourcePtr& source, const AthenaSettings& settings, const std::string& query);

}  // namespace icekeel::console
