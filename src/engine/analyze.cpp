#include "engine/analyze.h"

#include "engine/query_log_cache.h"

namespace icekeel::engine {

analysis::TableAnalysis analyze(const Engine& engine, table::Table table, policy::AnalysisOptions options) {
  const StopScope scope(engine.stop_token());
  if (options.now_ms == 0) options.now_ms = current_time_ms();
  options = policy::with_policy(std::move(options), engine.policy(), table.name);
  analysis::TableAnalysis found = analysis::analyze_table(
      std::move(table), options, {engine.resources(), engine.cache(), engine.memory_limit_bytes()});
  if (found.layout && options.watches_queries && !options.query_sources.empty())
    found.filter_shares = engine.query_logs().filter_shares(engine, found.table, options);
  return found;
}

}  // namespace icekeel::engine
