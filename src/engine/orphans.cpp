#include "engine/orphans.h"

#include <unordered_set>

#include "base/cancellation.h"
#include "input/file_list.h"
#include "maintain/storage/orphans.h"
#include "maintain/storage/reachability/own_folders.h"
#include "plan/quarantine_step.h"
#include "table/manifests.h"

namespace icekeel::engine {
namespace {

std::string describe_foreign_file(const Engine& engine, const plan::Step& step, const table::Table& table) {
  const maintain::Orphans orphans = maintain::find_orphans(step, table, {.resources = engine.resources()});
  const std::string& name =
      orphans.foreign_files.empty() ? orphans.hidden_foreign_name : orphans.foreign_files.front().location;
  return name.empty() ? "" : name + ", which is not Iceberg's";
}

/// Returns a file of any snapshot that is outside the table's own folders, or "". Entries of deleted files
/// count too, since Java's expiry may delete what they name.
std::string find_imported_file(const table::Table& table) {
  maintain::OwnFolders own(table);
  std::unordered_set<std::string> seen;
  std::string imported;
  for (const Snapshot& snapshot : table.metadata.snapshots) {
    for (const ManifestFile& manifest : table::read_manifests(table, snapshot, Summaries::skip)) {
      if (!seen.insert(manifest.path).second) continue;
      check_cancelled();
      table::for_each_entry(table, manifest, table::spec_of(table, manifest), Details::skip,
                            [&](const ManifestEntry& entry) {
                              if (imported.empty() && !own.hold(entry.file.path)) imported = entry.file.path;
                            });
      if (!imported.empty()) return imported;
    }
  }
  return imported;
}

/// Other tools import files without leaving a mark in the table's properties.
void find_imports(PreparedPlan& prepared) {
  for (plan::Step& step : prepared.plan.steps) {
    if (!step.expiry || !step.adopted_from.empty()) continue;
    try {
      step.adopted_from = find_imported_file(prepared.load(step));
    } catch (const Error& error) {
      check_cancelled();
      step.adopted_from = fmt::format("a snapshot could not be searched: {}", error.what());
    }
  }
}

}  // namespace

std::shared_ptr<const maintain::ListedFiles> read_listed_files(const Engine& engine, const plan::Plan& plan,
                                                               const std::string& file_list) {
  const StopScope stop(engine.stop_token());
  std::vector<std::string> locations;
  locations.reserve(plan.steps.size());
  for (const plan::Step& step : plan.steps) locations.push_back(step.location);
  const auto listed = std::make_shared<maintain::ListedFiles>(locations);
  with_context("--file-list", [&] {
    input::read_file_list(engine.access(), file_list, engine.resources(),
                          [&](std::string_view location) { listed->add(location); });
  });
  return listed;
}

void find_files_at_risk(const Engine& engine, PreparedPlan& prepared, plan::SqlTarget& target) {
  const StopScope stop(engine.stop_token());
  target.has_searched_folders = true;
  find_imports(prepared);
  if (target.dialect == plan::Dialect::spark) return;
  const policy::Action action =
      target.dialect == plan::Dialect::athena ? policy::Action::expire : policy::Action::orphans;
  for (plan::Step& step : prepared.plan.steps) {
    if (step.action != action || plan::is_quarantine_step(step) || !step.at_risk_from_engines.empty())
      continue;
    try {
      step.at_risk_from_engines = describe_foreign_file(engine, step, prepared.load(step));
    } catch (const Error& error) {
      check_cancelled();
      step.at_risk_from_engines = fmt::format(
          "whatever else is in the table's folder, which could not be searched ({})", error.what());
    }
  }
}

}  // namespace icekeel::engine
