#include "engine/analyze.h"

namespace icekeel {

TableAnalysis analyze(const Engine& engine, Table table, AnalysisOptions options) {
  const StopScope scope(engine.stop_token());
  if (options.now_ms == 0) options.now_ms = current_time_ms();
  options = with_policy(std::move(options), engine.policy(), table.name);
  return analyze_table(std::move(table), options, {engine.resources(), engine.cache(), engine.memory_limit_bytes()});
}

}  // namespace icekeel
