#include <memory>

#include "cli/run_plan.h"

namespace icekeel::cli {
namespace {

struct AnalyzeFlags {
  RepairFlags repair;
  std::vector<std::string> columns;
};

Runner declare_analyze(Flags& flags) {
  auto own = std::make_shared<AnalyzeFlags>();
  own->repair.declare(flags);
  flags.list("--columns", "A,B", own->columns,
             "Count the distinct values of only these columns. Default: every top-level primitive column");
  return [own](Session& session) {
    policy::AnalysisOptions options = own->repair.analysis.options(session.now_ms());
    options.limits.analyzed_columns = own->columns;
    run_single_repair(session, policy::Action::analyze, own->repair, std::move(options));
  };
}

}  // namespace

Command analyze_command() {
  return {"analyze", "Write the table and partition statistics that query planners use",
          "  icekeel analyze db.events\n"
          "  icekeel analyze db.events --columns user_id,country --yes",
          declare_analyze};
}

}  // namespace icekeel::cli
