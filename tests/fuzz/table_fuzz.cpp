// The input is a whole table, which goes through every view, the diagnosis and the plan. It is the metadata
// file, then the path and the bytes of each other file, all joined by a separator.

#include <ranges>

#include "base/json/json.h"
#include "diagnosis/diagnosis_json.h"
#include "format/json/metadata_json.h"
#include "fuzz/fuzz.h"
#include "plan/budget.h"
#include "plan/plan_json.h"
#include "support/memory_store.h"
#include "table/views/view.h"
#include "terminal/diagnosis_text.h"
#include "terminal/plan_text.h"

namespace icekeel {
namespace {

constexpr std::int64_t now_ms = 1'800'000'000'000;

table::Table unpack(std::string_view input) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(input, std::string_view("<<file>>")))
    parts.emplace_back(part.begin(), part.end());
  const auto store = std::make_shared<MemoryStore>();
  for (std::size_t i = 1; i + 1 < parts.size(); i += 2) store->files[parts[i]] = parts[i + 1];
  return {.metadata_location = "memory://metadata",
          .metadata = parse_table_metadata(parts.empty() ? "" : parts[0]),
          .store = store};
}

}  // namespace

void fuzz(std::string_view input) {
  const table::Table table = unpack(input);
  Workers workers(1);
  const Events events;
  for (const table::View& view : table::all_views()) {
    try_reading(
        [&] { view.produce({table, table.metadata.current_snapshot(), false, workers, events}, to_text); });
  }

  // Low thresholds, so that a small table reaches every rule.
  const Properties thresholds = {{"min-input-files", "2"},
                                 {"many-partitions", "3"},
                                 {"trickle-commits", "2"},
                                 {"excess-manifests", "2"}};
  const analysis::TableAnalysis analysis =
      analysis::analyze_table(table, {.threshold_overrides = thresholds, .now_ms = now_ms}, {{workers}});
  const diagnosis::Diagnosis diagnosis = diagnosis::diagnose(analysis, {});
  terminal::Page page({});
  terminal::render_diagnosis(page, diagnosis, {.now_ms = now_ms});
  to_text(to_json(diagnosis));
  const plan::Plan plan = plan::plan_within_budget({&analysis, 1}, {}, gib);
  terminal::render_plan(page, plan, 10);
  for (const plan::Dialect dialect : {plan::Dialect::spark, plan::Dialect::athena, plan::Dialect::trino}) {
    to_text(to_json(plan, plan::to_sql(plan, {.dialect = dialect, .now_ms = now_ms})));
  }
}

}  // namespace icekeel
