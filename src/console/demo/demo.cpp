#include "console/demo/demo.h"

#include "base/calendar.h"
#include "base/json/json.h"
#include "console/demo/sample_glue.h"
#include "lab/run.h"

// #embed is standard from C++26; until then both compilers offer it as an extension.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc23-extensions"
#endif

namespace icekeel::console {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): only the compiler knows their lengths.
constexpr unsigned char production_spec[] = {
#embed "production.json"
};
constexpr unsigned char staging_spec[] = {
#embed "staging.json"
};
// NOLINTEND(modernize-avoid-c-arrays)

Source lab_source(const std::string& name, std::span<const unsigned char> spec_bytes,
                  const std::filesystem::path& folder, const engine::Engine& engine) {
  catalog::Access access{.catalog = folder / name, .events = engine.events()};
  const lab::LabSpec spec =
      lab::parse_lab_spec({reinterpret_cast<const char*>(spec_bytes.data()), spec_bytes.size()}, {});
  const lab::Lab lab{
      .catalog = catalog::open_or_create_catalog(access), .access = access, .resources = engine.resources()};
  lab::check_lab(spec, lab);
  if (lab::run_lab(spec, lab, [](const lab::LabStep&, const lab::LabResult&) {}) !=
      table::CommitOutcome::committed)
    throw Error(ErrorKind::io, "the demo's tables could not be made", "Check that TMPDIR has room.");
  access.is_dry_run = true;
  return {name, "sqlite", engine.with_access(access, {.catalog = {"-c", name}})};
}

}  // namespace

std::vector<SourcePtr> make_demo_sources(const std::filesystem::path& folder, const engine::Engine& engine) {
  Source production = lab_source("demo-production", production_spec, folder, engine);
  production.glue_etl = sample_glue(current_time_ms());
  const Source locked{.name = "demo-locked",
                      .kind = "glue",

                      .glue_catalog = deny_access,
                      .glue_etl = deny_access};
  return {std::make_shared<const Source>(std::move(production)),
          std::make_shared<const Source>(lab_source("demo-staging", staging_spec, folder, engine)),
          std::make_shared<const Source>(locked)};
}

}  // namespace icekeel::console
