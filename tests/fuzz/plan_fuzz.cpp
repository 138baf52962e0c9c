// The input is a saved plan. Its steps are read before its hash is checked, so every input reaches them.

#include "fuzz/fuzz.h"
#include "plan/saved_plan.h"
#include "terminal/plan_text.h"

namespace icekeel {

void fuzz(std::string_view input) {
  const plan::SavedPlan saved = plan::parse_saved_plan(input);
  terminal::Page page({});
  terminal::render_plan(page, saved.plan, 10);
  plan::parse_saved_plan(plan::format_saved_plan(saved.plan, saved.origin));
}

}  // namespace icekeel
