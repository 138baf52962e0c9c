#include "engine/saved_plans.h"

#include <filesystem>
#include <map>

#include "base/cancellation.h"
#include "base/next_step.h"
#include "base/text.h"
#include "engine/planner.h"
#include "engine/shared_folders.h"
#include "io/local_store.h"
#include "io/location.h"
#include "maintain/executor.h"

namespace icekeel::engine {
namespace {

/// Finds the tables of a saved plan, from any working folder.
class PlannedTables {
 public:
  PlannedTables(catalog::Access access, plan::PlanOrigin origin)
      : access_(std::move(access)), origin_(std::move(origin)) {}

  table::TableSource source_of(const plan::Step& step) {
    table::TableSource source{.name = step.table};
    if (!step.table.catalog) {
      source.name.text = from_origin(step.table.text);
      return source;
    }
    catalog::Access access = access_;
    if (!step.table.catalog_argument.empty()) {
      access.catalog = from_origin(step.table.catalog_argument);
    } else if (access.catalog.empty()) {
      access.catalog = from_origin(origin_.catalog);
    }
    std::shared_ptr<const catalog::Catalog>& catalog = catalogs_[access.catalog];
    if (!catalog) catalog = catalog::open_catalog(access);
    source.catalog = catalog;
    return source;
  }

 private:
  /// A relative path as the planning run saw it. Any other text stays as it is.
  std::string from_origin(const std::string& text) const {
    if (text.empty() || !io::scheme_of(text).empty()) return text;
    const auto path = (std::filesystem::path(origin_.folder) / text).lexically_normal();
    std::error_code unreachable;
    const bool is_here = std::filesystem::equivalent(origin_.folder, ".", unreachable);
    return !is_here && std::filesystem::exists(path, unreachable) ? path.string() : text;
  }

  catalog::Access access_;
  plan::PlanOrigin origin_;
  std::map<std::string, std::shared_ptr<const catalog::Catalog>> catalogs_;
};

void drop_forbidden(plan::Plan& plan, const policy::Policy& policy) {
  std::erase_if(plan.steps, [&](const plan::Step& step) {
    const bool is_forbidden =
        policy::with_policy({}, policy, step.table).limits.forbidden.contains(step.action);
    if (is_forbidden) plan.notes.push_back({step.table, policy::policy_forbids(step.action)});
    return is_forbidden;
  });
}

}  // namespace

std::vector<std::string> remap_texts(const catalog::Access& access) {
  std::vector<std::string> texts;
  for (const auto& [from, to] : access.remaps) texts.push_back(fmt::format("{}={}", from, to));
  return texts;
}

void check_same_remaps(const plan::PlanOrigin& origin, const catalog::Access& access) {
  if (remap_texts(access) == origin.remaps) return;
  std::vector<std::string> words;
  for (const std::string& rule : origin.remaps) words.push_back("--remap " + shell_quote(rule));
  throw Error(ErrorKind::usage, "--remap: the plan was made with other rules, and so for other files",
              words.empty() ? "Apply it with no --remap." : "Apply it with " + join(words, " "));
}

plan::SavedPlan read_saved_plan(const std::string& path) {
  const std::string next_step = "`icekeel plan --out FILE` writes a plan to apply.";
  return in_file("plan", path, [&] {
    const std::string text = with_next_step(ErrorKind::not_found, next_step,
                                            [&] { return io::make_local_store()->read(path, gib); });
    return with_next_step(ErrorKind::invalid, next_step, [&] { return plan::parse_saved_plan(text); });
  });
}

plan::PlanOrigin plan_origin(const Engine& engine) {
  const std::vector<std::string>& catalog = engine.invocation().catalog;
  // Without its user, a URI would reach the server as someone else.
  const bool may_hold_password =
      engine.access().catalog.contains('@') || (!catalog.empty() && catalog.back().contains('?'));
  return {.catalog = catalog.empty() || may_hold_password ? "" : catalog.back(),
          .remaps = remap_texts(engine.access()),
          .folder = std::filesystem::current_path().string()};
}

PreparedPlan prepare_saved_plan(const Engine& engine, plan::SavedPlan saved, table::Disposal disposal) {
  const StopScope stop(engine.stop_token());
  check_same_remaps(saved.origin, engine.access());
  drop_forbidden(saved.plan, engine.policy());
  const auto tables = std::make_shared<PlannedTables>(engine.access(), saved.origin);
  std::vector<table::TableSource> sources;
  std::vector<table::TableFailure> failures;
  std::map<std::pair<std::string, std::string>, Error> unusable;
  const auto key_of = [](const plan::Step& step) {
    return std::pair(step.table.catalog_argument, step.table.text);
  };
  for (plan::Step& step : saved.plan.steps) {
    const table::TableSource source = tables->source_of(step);
    try {
      const table::Table table = table::load_table(source, engine.access());
      maintain::check_same_table(step, table);
      bind_specs(step, table.metadata);
      plan::add_costs(saved.plan, table, cost_basis(engine, disposal));
      sources.push_back(source);
    } catch (const Error& error) {
      check_cancelled();
      step.partitions.clear();
      const bool is_new = unusable.emplace(key_of(step), error).second;
      if (is_new && engine.is_dry_run()) failures.push_back({step.table, error});
    }
  }
  // A table may have moved into one of these folders since the plan was made.
  protect_shared_folders({&saved.plan, 1}, sources, {}, engine.access(), engine.resources().workers);
  const auto load = [=, access = engine.access()](const plan::Step& step) {
    if (const auto found = unusable.find(key_of(step)); found != unusable.end()) throw Error(found->second);
    return table::load_table(tables->source_of(step), access);
  };
  return {std::move(saved.plan), saved.id, load, std::move(failures)};
}

}  // namespace icekeel::engine
