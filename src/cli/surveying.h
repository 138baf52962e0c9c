#pragma once

// What `doctor`, `plan` and the repairs share: their choice of tables and thresholds, and the loop over those
// tables.

#include <expected>
#include <functional>
#include <string>
#include <vector>

#include "cli/session.h"
#include "health/policy.h"
#include "table/select.h"

namespace icekeel {

struct SurveyFlags {
  std::vector<std::string> tables;
  std::vector<std::string> excluded;
  std::vector<std::string> thresholds;
  std::string at;

  /// All but `--at`.
  void declare(Flags& flags,
               const std::string& tables_help =
                   "db.table, a glob such as 'db.*', or the path of a table's folder or metadata file. "
                   "Default: the whole catalog");
  SurveyOptions options(const Session& session) const;
  Invocation invocation(const Session& session) const;
};

/// The `--remap` rules, as OLD=NEW.
std::vector<std::string> remap_texts(const Access& access);

/// `examine(survey)` for each table, in the order chosen, under the policy. A table that fails is reported,
/// passed to `on_failure` if there is one, and left out.
template <typename Examine>
auto survey_each(Session& session, std::span<const TableSource> sources, const SurveyOptions& options,
                 Examine examine, const std::function<void(const Failure&)>& on_failure = {}) {
  using Result = std::invoke_result_t<Examine, Survey>;
  Resources resources = session.resources();
  // One bar for all the tables, or for the manifests of the only one.
  if (sources.size() > 1) resources.events.progress = Events().progress;
  std::vector<Result> results;
  Workers more(tables_at_once(sources, resources.workers.threads()));
  larger_of(resources.workers, more)
      .map_in_order(
          sources.size(),
          [&](std::size_t i) -> std::expected<Result, Error> {
            try {
              return examine(survey_table(load_table(sources[i], session.access()),
                                          with_policy(options, session.policy(), sources[i].name),
                                          resources));
            } catch (const std::exception&) {
              return std::unexpected(current_error());
            }
          },
          [&](std::size_t i, std::expected<Result, Error> result) {
            if (result) {
              results.push_back(*std::move(result));
            } else {
              Failure failure{sources[i].name, result.error()};
              if (on_failure) on_failure(failure);
              session.report(std::move(failure));
            }
            if (sources.size() > 1) session.resources().events.progress("tables", i + 1, sources.size());
          });
  return results;
}

}  // namespace icekeel
