#pragma once

#include <expected>
#include <span>
#include <vector>

#include "analysis/table_analysis.h"
#include "base/cancellation.h"
#include "engine/engine.h"
#include "table/select.h"

namespace icekeel::engine {

/// Reads a loaded table's manifests. The policy fills in the values that `options` leave unset.
analysis::TableAnalysis analyze(const Engine& engine, table::Table table, policy::AnalysisOptions options);

/// Changes a loaded table, or its options, to what they will be once something else has been committed.
using Assumption = std::function<void(table::Table&, policy::AnalysisOptions&)>;

/// Loads and analyzes many tables at once, and returns `use(analysis)` for each in the order of `sources`. A
/// table that fails is added to `failures`, and left out.
template <typename Use>
auto analyze_each(const Engine& engine, std::span<const table::TableSource> sources,
                  const policy::AnalysisOptions& options, std::vector<table::TableFailure>& failures, Use use,
                  const Assumption& assume = {}) {
  using Result = std::invoke_result_t<Use, analysis::TableAnalysis>;
  // There is one progress bar: for all the tables, or for the manifests of the only one.
  Events events = engine.events();
  if (sources.size() > 1) events.progress = Events().progress;
  const Engine each = engine.with_events(events);
  const auto produce = [&](std::size_t i) -> std::expected<Result, Error> {
    try {
      check_cancelled();
      table::Table table = table::load_table(sources[i], each.access());
      policy::AnalysisOptions own = options;
      if (assume) assume(table, own);
      return use(analyze(each, std::move(table), std::move(own)));
    } catch (const std::exception&) {
      check_cancelled();
      return std::unexpected(current_error());
    }
  };
  std::vector<Result> results;
  const auto consume = [&](std::size_t i, std::expected<Result, Error> result) {
    result ? results.push_back(*std::move(result)) : failures.push_back({sources[i].name, result.error()});
    if (sources.size() > 1) engine.events().progress("tables", i + 1, sources.size());
  };
  Workers& workers = engine.resources().workers;
  Workers more(table::tables_at_once(sources, workers.threads()));
  larger_of(workers, more).map_in_order(sources.size(), produce, consume);
  return results;
}

}  // namespace icekeel::engine
