#pragma once

#include <optional>
#include <string>

#include "layout/logs/logged_query.h"

namespace icekeel::layout {

/// What the statement reads, as a SELECT in a dialect that DuckDB's parser takes. It is never run. Nothing
/// for a statement that reads no rows. Throws if a quote or a comment is not closed.
std::optional<std::string> select_text(const LoggedQuery& query);

}  // namespace icekeel::layout
