#include "engine/diagnose.h"

#include <algorithm>
#include <filesystem>

#include "diagnosis/prices.h"
#include "engine/analyze.h"
#include "engine/planner.h"

namespace icekeel::engine {

Diagnoses diagnose_tables(const Engine& engine, std::span<const table::TableSource> sources,
                          const policy::AnalysisOptions& options, WithPlans with_plans) {
  const StopScope stop(engine.stop_token());
  const Invocation invocation = invocation_with(engine, options);
  Planner planner(engine);
  Diagnoses result;
  policy::AnalysisOptions watching = options;
  watching.watches_queries = true;
  auto tables =
      analyze_each(engine, sources, watching, result.failures, [&](const analysis::TableAnalysis& analysis) {
        return std::pair(diagnosis::diagnose(analysis, invocation),
                         with_plans == WithPlans::yes ? planner.draft(analysis) : DraftPlan());
      });
  std::ranges::stable_sort(tables, diagnosis::is_worse, &std::pair<diagnosis::Diagnosis, DraftPlan>::first);
  std::vector<DraftPlan> drafts;
  for (auto& [diagnosis, draft] : tables) {
    price_findings(diagnosis, engine.prices());
    result.tables.push_back(std::move(diagnosis));
    drafts.push_back(std::move(draft));
  }
  if (with_plans == WithPlans::yes) result.plans = finish_plans(engine, std::move(drafts), sources);
  return result;
}

Invocation invocation_with(const Engine& engine, const policy::AnalysisOptions& options) {
  Invocation invocation = engine.invocation();
  for (const auto& [name, value] : options.threshold_overrides)
    invocation.thresholds.insert(invocation.thresholds.end(),
                                 {"--threshold", fmt::format("{}={}", name, value)});
  return invocation;
}

Invocation with_absolute_paths(Invocation invocation) {
  for (std::vector<std::string>* words : {&invocation.catalog, &invocation.thresholds}) {
    for (std::string& word : *words) {
      const std::string_view prefix = word.starts_with("sqlite:///") ? "sqlite:///" : "";
      const std::filesystem::path path = word.substr(prefix.size());
      if (std::error_code ignored; !word.starts_with('-') && std::filesystem::exists(path, ignored))
        word = std::string(prefix) + std::filesystem::absolute(path).lexically_normal().string();
    }
  }
  return invocation;
}

std::vector<verify::TableAccess> check_access(const Engine& engine,
                                              std::span<const table::TableSource> sources) {
  const StopScope stop(engine.stop_token());
  std::vector<verify::TableAccess> tables;
  Workers(table::tables_at_once(sources, engine.resources().workers.threads()))
      .map_in_order(
          sources.size(), [&](std::size_t i) { return verify::check_access(sources[i], engine.access()); },
          [&](std::size_t i, verify::TableAccess access) {
            tables.push_back(std::move(access));
            engine.events().progress("tables", i + 1, sources.size());
          });
  return tables;
}

}  // namespace icekeel::engine
