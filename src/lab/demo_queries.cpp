#include "lab/demo_queries.h"

#include <fmt/format.h>

#include <array>

#include "base/hash.h"

namespace icekeel::lab {

std::string demo_queries() {
  constexpr int rounds = 40;
  constexpr std::array events = {"purchase", "sign_in", "search"};
  std::string log = "-- A support tool looks users up, and a dashboard watches for slow events.\n";
  for (int round = 0; round < rounds; ++round) {
    const std::uint64_t random = hash64("demo", round);
    const std::uint64_t day = 5 + (random % 7);
    log += fmt::format(
        "SELECT * FROM demo.web_events_large WHERE user_id = {};\n"
        "SELECT device, count(*) FROM demo.web_events_large WHERE event_type = '{}' AND duration_ms > {} "
        "GROUP BY 1;\n"
        "WITH day AS (SELECT * FROM demo.web_events_large WHERE event_date = DATE '2026-01-{:02}')\n"
        "  SELECT count(DISTINCT session_id) FROM day WHERE event_type = 'purchase';\n",
        random % 1'000'000'000'000, events.at(random % events.size()), 20'000 + (random % 10 * 1000), day);
  }
  return log;
}

}  // namespace icekeel::lab
