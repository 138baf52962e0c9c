#include "cli/flags/tool_flags.h"

namespace icekeel::cli {

void ToolFlags::declare(Flags& flags) {
  analysis.declare(flags, "The only tables that the tools may reach. Default: the whole catalog");
  flags.texts("--queries", "SOURCE", queries,
              "Query logs for advice on layouts, as `layout` takes them; repeatable");
  flags.toggle("--allow-execute", allows_execution,
               "Let a plan be carried out once a person has approved it");
  flags.toggle("--redact", redacts, "Mask partition values and paths in everything that leaves the machine");
}

advisor::ToolBackend ToolFlags::backend(const Session& session) const {
  policy::AnalysisOptions options = analysis.options();
  options.query_sources = queries;
  return {.engine = session.engine(),
          .tables = [this, &session] { return analysis.select(session); },
          .options = std::move(options),
          .allows_execution = allows_execution};
}

}  // namespace icekeel::cli
