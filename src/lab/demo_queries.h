#pragma once

#include <string>

namespace icekeel::lab {

/// A log of queries on the demo's table web_events_large, as SQL. It is the same every time.
std::string demo_queries();

}  // namespace icekeel::lab
