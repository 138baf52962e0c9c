// The input is a lab spec. Whatever the parser lets through must make rows without a crash.

#include <algorithm>

#include "fuzz/fuzz.h"
#include "lab/fill.h"

namespace icekeel {

void fuzz(std::string_view input) {
  try_reading([&] {
    for (const lab::LabStep& step : lab::parse_lab_spec(input, {}).steps) {
      const auto* create = std::get_if<lab::CreateStep>(&step.work);
      if (create == nullptr || create->filling.rows == 0) continue;
      const Schema schema = edit::define_table(step.table, create->definition).schema;
      const auto is_huge = [](const Column& column) { return column.field->type.length > mib; };
      if (std::ranges::any_of(all_columns(schema), is_huge)) continue;
      lab::generate_batch(schema, create->generators, {.first = create->filling.rows - 1, .count = 1},
                          lab::SeededRng(0));
    }
  });
}

}  // namespace icekeel
