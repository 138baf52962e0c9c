// The input is a policy file. Whatever the parser lets through must apply to a table.

#include "fuzz/fuzz.h"
#include "policy/policy.h"

namespace icekeel {

void fuzz(std::string_view input) {
  const policy::AnalysisOptions options = policy::with_policy({}, policy::parse_policy(std::string(input)),
                                                              {.id = {{"db"}, "t"}, .text = "db.t"});
  std::vector<policy::BadProperty> bad;
  policy::resolve_thresholds({}, options.threshold_overrides, bad);
}

}  // namespace icekeel
