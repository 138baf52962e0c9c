#include <ranges>

#include "base/calendar.h"
#include "base/text.h"
#include "plan/sql/statements.h"

namespace icekeel::plan {
namespace {

using Options = std::vector<std::pair<std::string_view, std::string>>;

class SparkWriter {
 public:
  SparkWriter(const Step& step, const SqlTarget& target)
      : step_(step), catalog_(target.catalog ? target.catalog : step.table.catalog), now_ms_(target.now_ms) {}

  StepSql write() && {
    switch (step_.action) {
      case policy::Action::compact: compact(); break;
      case policy::Action::compact_deletes: compact_deletes(); break;
      case policy::Action::compact_manifests:
        for (const int spec_id : std::views::keys(step_.specs))
          call("rewrite_manifests", {fmt::format("spec_id => {}", spec_id)});
        break;
      case policy::Action::expire_rows: break;
      case policy::Action::analyze: analyze(); break;
      case policy::Action::expire: expire(); break;
      case policy::Action::orphans: remove_orphans(); break;
    }
    return std::move(sql_);
  }

 private:
  void call(std::string_view procedure, const std::vector<std::string>& arguments) {
    sql_.statements.push_back(spark_call(catalog_, step_.table.id, procedure, arguments));
  }

  void rewrite(std::string_view procedure, std::span<const StepPartition> partitions, const Options& options,
               const std::vector<std::string>& strategy = {}) {
    if (partitions.empty()) return;
    std::vector<std::string> pairs;
    for (const auto& [key, value] : options) pairs.push_back(fmt::format("'{}', '{}'", key, value));
    for (const std::string& predicate : step_predicates(step_, partitions, Dialect::spark, catalog_, sql_)) {
      std::vector<std::string> arguments = strategy;
      arguments.push_back(fmt::format("options => map({})", join(pairs, ", ")));
      if (!predicate.empty()) arguments.push_back("where => " + sql_string(Dialect::spark, predicate));
      call(procedure, arguments);
    }
  }

  /// Without an order, Spark takes the table's. It quotes names with backticks.
  std::vector<std::string> strategy_arguments() const {
    const policy::CompactOptions& options = step_.compact;
    if (options.strategy == policy::Strategy::binpack) return {"strategy => 'binpack'"};
    if (options.sort_order.empty()) return {"strategy => 'sort'"};
    const std::string terms = replace_all(options.sort_order, "\"", "`");
    const bool is_zorder = options.strategy == policy::Strategy::zorder;
    return {
        "strategy => 'sort'",
        "sort_order => " + sql_string(Dialect::spark, is_zorder ? fmt::format("zorder({})", terms) : terms)};
  }

  void compact() {
    const policy::Thresholds& limits = step_.thresholds;
    std::vector<policy::BadProperty> none;
    const policy::Thresholds usual = policy::resolve_thresholds({}, {}, none);
    Options options = {{"target-file-size-bytes", std::to_string(limits.target_file_bytes)}};
    const auto unless_usual = [&](std::string_view option, auto member) {
      if (limits.*member != usual.*member) options.emplace_back(option, fmt::format("{}", limits.*member));
    };
    unless_usual("min-input-files", &policy::Thresholds::min_input_files);
    unless_usual("max-file-group-size-bytes", &policy::Thresholds::max_group_bytes);
    unless_usual("delete-file-threshold", &policy::Thresholds::delete_file_count);
    if (limits.delete_ratio <= 1) unless_usual("delete-ratio-threshold", &policy::Thresholds::delete_ratio);
    if (step_.forecast.delete_files->removed > 0) options.emplace_back("remove-dangling-deletes", "true");
    rewrite("rewrite_data_files", step_.partitions, options, strategy_arguments());
  }

  void compact_deletes() {
    const auto having = [&](bool StepPartition::* kind) {
      return std::vector(std::from_range, step_.partitions | std::views::filter(kind));
    };
    const auto with_position = having(&StepPartition::has_position_deletes);
    rewrite("rewrite_position_delete_files", with_position, {{"rewrite-all", "true"}});
    if (!with_position.empty()) {
      sql_.caveats.emplace_back(
          "Spark rewrites every position delete file of these partitions, so it may remove more than the "
          "forecast.");
    }
    const auto with_equality = having(&StepPartition::has_equality_deletes);
    if (!step_.is_bounded) {
      rewrite("rewrite_data_files", with_equality,
              {{"delete-file-threshold", "1"}, {"remove-dangling-deletes", "true"}});
    }
    if (!with_equality.empty() || with_position.size() < step_.partitions.size()) {
      sql_.caveats.emplace_back(
          "Spark removes equality deletes only by rewriting every data file that has deletes. That is left "
          "out for dangling ones, and under --budget or --settled-for.");
    }
  }

  void analyze() {
    std::vector<std::string> names;
    for (const std::string& column : step_.columns) names.push_back(sql_string(Dialect::spark, column));
    if (!names.empty()) call("compute_table_stats", {fmt::format("columns => array({})", join(names, ", "))});
    if (step_.statistics->has_partitions) call("compute_partition_stats", {});
  }

  static std::string older_than(std::int64_t epoch_ms) {
    return fmt::format("older_than => TIMESTAMP '{}'", replace_all(format_instant(epoch_ms), "T", " "));
  }

  void remove_orphans() {
    // Spark's own default is three days.
    const std::int64_t age_ms = std::max(step_.orphan_min_age_ms, orphan_age_ms);
    std::vector<std::string> arguments = {"dry_run => true"};
    if (age_ms > orphan_age_ms) arguments.push_back(older_than(std::max<std::int64_t>(now_ms_ - age_ms, 0)));
    call("remove_orphan_files", arguments);
    sql_.caveats.push_back(
        fmt::format("This lists files older than {}. Read the list, then run it without dry_run.",
                    format_duration(age_ms)));
  }

  void expire() {
    const auto& [retention, expiry] = *step_.expiry;

    const std::int64_t kept =
        std::min<std::int64_t>(retention.min_snapshots, std::numeric_limits<int>::max());
    call("expire_snapshots", {older_than(expiry.older_than_ms), fmt::format("retain_last => {}", kept)});
    if (step_.cleans_metadata)
      sql_.caveats.emplace_back(
          "This leaves unused schemas and specs. clean_expired_metadata => true drops them.");
  }

  const Step& step_;
  std::optional<std::string> catalog_;
  std::int64_t now_ms_;
  StepSql sql_;
};

}  // namespace

StepSql spark_sql(const Step& step, const SqlTarget& target) {
  return SparkWriter(step, target).write();
}

}  // namespace icekeel::plan
