#include "base/text.h"
#include "cli/run_lab.h"
#include "io/local_store.h"

namespace icekeel::cli {
namespace {

struct LabFlags {
  std::string spec;
  std::string ns;
  std::string scale;
  bool replace = false;
};

void run_lab_command(const LabFlags& options, Session& session) {
  lab::SpecOptions reading{.scale = parse_scale(options.scale)};
  if (!options.ns.empty()) reading.default_namespace = options.ns;
  const lab::LabSpec spec = with_context("spec " + options.spec, [&] {
    return lab::parse_lab_spec(io::make_local_store()->read(options.spec, lab::max_spec_bytes), reading);
  });
  Json steps = Json::array();
  run_spec(session, spec, session.access(), options.replace, steps);
  if (session.wants_json()) {
    session.finish_json({{"operations", steps}});
  } else if (!session.has_failures() && !session.is_dry_run()) {
    session.streams().hint("Next: " + command_line(session.engine().invocation(),
                                                   {"doctor", to_string(spec.steps.back().table)}));
  }
}

Runner declare_lab(Flags& flags) {
  auto options = std::make_shared<LabFlags>();
  flags.argument("SPEC", options->spec, /*required=*/true, "A JSON file of operations");
  flags.text("--namespace", "NAME", options->ns, "For tables that the spec names without one. Default: lab");
  flags.text("--scale", "X", options->scale, "Multiply every number of rows by this");
  flags.toggle("--replace", options->replace,
               "Drop a table that the spec creates, if it exists; its files stay");
  return [options](Session& session) { run_lab_command(*options, session); };
}

}  // namespace

Command lab_command() {
  return {"lab", "Make tables to experiment on, from a JSON spec",
          "  icekeel lab examples/lab/streaming.json -c ./warehouse\n"
          "  icekeel lab spec.json -c ./warehouse --namespace trial --scale 0.01 --replace\n"
          "  icekeel lab spec.json -c ./warehouse --dry-run",
          declare_lab};
}

}  // namespace icekeel::cli
