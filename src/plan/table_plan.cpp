#include "plan/table_plan.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "format/history.h"
#include "format/table_properties.h"
#include "plan/managed.h"
#include "plan/planners/analyze.h"
#include "plan/planners/compact_deletes.h"
#include "plan/planners/compact_manifests.h"
#include "plan/planners/expire_rows.h"
#include "plan/planners/expiry_notes.h"
#include "plan/planners/idle_reasons.h"
#include "plan/planners/landing.h"
#include "policy/compact_settings.h"
#include "policy/policy.h"
#include "table/replica_mark.h"

namespace icekeel::plan {
namespace {

/// Finds a recent unpublished write that could no longer be published after a commit on `main`.
std::optional<std::string> find_waiting_write(const analysis::TableAnalysis& analysis) {
  const TableMetadata& table = analysis.metadata();
  const auto waits = [&](const Snapshot* head) {
    return head != nullptr && table.current_snapshot_id && head->id != table.current_snapshot_id &&
           analysis.now_ms - head->timestamp_ms < analysis.retention.max_age_ms &&
           descends_from(table, head, *table.current_snapshot_id);
  };
  for (const auto& [name, ref] : table.refs) {
    if (ref.is_branch && waits(table.find_snapshot(ref.snapshot_id)))
      return fmt::format("the branch '{}'", name);
  }
  for (const std::int64_t id : analysis.ages.staged) {
    // An append can be cherry-picked at any time.
    const Snapshot* staged = table.find_snapshot(id);
    if (staged->operation != Operation::append && waits(staged))
      return fmt::format("the staged write {}", id);
  }
  return std::nullopt;
}

class TablePlanner {
 public:
  TablePlanner(const analysis::TableAnalysis& analysis, const Scope& scope)
      : analysis_(analysis),
        scope_(scope),
        stats_(analysis.stats),
        data_files_(stats_.data.files),
        delete_files_(stats_.deletes.files()),
        manifests_(analysis) {}

  Plan write() && {
    if (!analysis_.table.superseded_by.empty()) {
      note(fmt::format("Nothing is planned: {} is newer, and a repair acts on the table as it is now.",
                       analysis_.table.superseded_by));
      return std::move(plan_);
    }
    if (analysis_.ownership.is_read_only()) {
      const table::OtherOwner& owner = analysis_.ownership.others.front();
      note(fmt::format("Nothing is planned: {}. {}", owner.reason,
                       table::ownership_advice(analysis_.table, owner)));
      return std::move(plan_);
    }
    if (const std::string refusal = rewrite_refusal(analysis_); !refusal.empty())
      note("Nothing is rewritten: " + refusal + ".");
    for (const policy::Action action : analysis_.limits.forbidden) {
      if (scope_.actions == std::set{action}) note(policy::policy_forbids(action));
    }
    note_managed();
    rewrite();
    if (wants(policy::Action::analyze)) analyze();
    if (analysis_.table.branch != main_branch) {
      if (is_asked(policy::Action::expire) || is_asked(policy::Action::orphans))
        note("Expiry and orphan removal cover every branch, so they are planned only without --branch.");
      return std::move(plan_);
    }
    if (!analysis_.retention.forbidden.empty()) {
      note("Nothing is expired or deleted: " + analysis_.retention.forbidden + "." +
           (analysis_.ownership.others.empty()
                ? ""
                : " " + table::ownership_advice(analysis_.table, analysis_.ownership.others.front())));
      return std::move(plan_);
    }
    if (wants(policy::Action::expire)) expire();
    // Finding orphans takes a listing, so a table that needs no other step gets one only if `orphans` alone
    // was requested.
    if (wants(policy::Action::orphans) && (!plan_.steps.empty() || scope_.actions.size() == 1)) orphans();
    return std::move(plan_);
  }

 private:
  bool is_asked(policy::Action action) const {
    return scope_.actions.contains(action) && !analysis_.limits.forbidden.contains(action);
  }
  bool wants(policy::Action action) const {
    return is_asked(action) && (scope_.includes_managed || !is_managed(analysis_.maintenance, action));
  }
  void note(std::string message) { plan_.notes.push_back({analysis_.table.name, std::move(message)}); }

  void note_managed() {
    std::vector<std::string> actions;
    for (const policy::Action action : policy::all_actions()) {
      if (is_asked(action) && is_managed(analysis_.maintenance, action))
        actions.emplace_back(to_string(action));
    }
    if (actions.empty()) return;
    const std::string& manager = analysis_.maintenance.manager;
    note(scope_.includes_managed
             ? fmt::format(
                   "This is also the work of {}: {}. If both run at once, one commit fails with a conflict.",
                   manager, join(actions, ", "))
             : fmt::format("This is left to {}: {}. Pass --include-managed to plan it anyway.", manager,
                           join(actions, ", ")));
  }

  Step& add(policy::Action action, std::string summary, const Forecast& forecast) {
    return plan_.steps.emplace_back(
        Step{.table = analysis_.table.name,
             .table_uuid = analysis_.metadata().uuid,
             .location = analysis_.metadata().location,
             .format_version = analysis_.metadata().format_version,
             .snapshot_id = analysis_.metadata().id_text(analysis_.snapshot_id),
             .branch = analysis_.table.branch,
             .action = action,
             .summary = std::move(summary),
             .forecast = forecast,
             .thresholds = analysis_.thresholds,
             .is_bounded = scope_.has_budget || scope_.settled_for_ms || analysis_.limits.settled_for_ms,
             .has_mixed_specs = stats_.specs.size() > 1,
             .is_upserted = analysis_.last_upsert.has_value()});
  }

  void add_partition(Step& step, std::uint32_t position, StepPartition partition) const {
    const analysis::PartitionStats& counted = stats_.partitions[position];
    partition.spec_id = counted.spec_id;
    partition.key = counted.key;
    step.specs.try_emplace(counted.spec_id, analysis_.spec_of(counted));
    step.partitions.push_back(std::move(partition));
  }

  /// Trino and Athena filter a rewrite only by what every spec in use has, so its SQL depends on them all.
  void add_other_specs(Step& step) const { step.specs.insert_range(stats_.specs); }

  void rewrite() {
    if (table::is_replica(analysis_.metadata())) {
      if (std::ranges::any_of(scope_.actions, [&](policy::Action action) {
            return action < policy::Action::expire && wants(action);
          }))
        note(
            "Nothing is rewritten: the table is a replica, and a commit would end its replication. Repair "
            "the source table.");
      return;
    }
    const bool may_wait = scope_.actions.size() > 1 && analysis_.table.branch == main_branch;
    if (const auto waiting = may_wait ? find_waiting_write(analysis_) : std::nullopt) {
      note(
          fmt::format("Nothing is rewritten: {} is just ahead of main, and could no longer be published by a "
                      "fast-forward. `icekeel compact` rewrites anyway.",
                      *waiting));
      return;
    }
    if (analysis_.old_rows && scope_.actions.contains(policy::Action::expire_rows)) expire_rows();
    if (wants(policy::Action::compact)) compact();
    if (wants(policy::Action::compact_deletes)) compact_deletes();
    if (wants(policy::Action::compact_manifests)) compact_manifests();
    if (plan_.steps.empty()) explain_no_rewrite();
  }

  /// In a plan of several actions, a table that is simply healthy gets no note.
  void explain_no_rewrite() {
    for (const policy::Action action :
         {policy::Action::compact, policy::Action::compact_deletes, policy::Action::compact_manifests}) {
      if (!wants(action) || scope_.has_budget) continue;
      IdleReason reason = explain_idle(
          analysis_, action, scope_.settled_for_ms ? scope_.settled_for_ms : analysis_.limits.settled_for_ms);
      if (!reason.message.empty() && (reason.is_held_back || scope_.actions.size() == 1))
        note(std::move(reason.message));
    }
  }

  std::string sort_order() const {
    const TableMetadata& metadata = analysis_.metadata();
    if (!analysis_.compact.layout_id.empty()) return describe(*analysis_.layout, metadata.current_schema());
    const auto id = analysis_.compact.sort_order_id;
    return id ? describe(*metadata.find_sort_order(*id), metadata.current_schema())
              : analysis_.compact.sort_order;
  }

  void expire_rows() {
    if (!wants(policy::Action::expire_rows)) {
      if (scope_.actions.size() > 1)
        note("No row expires: the policy has keep-rows, but its actions lack expire-rows.");
      return;
    }
    if (const std::string& problem = analysis_.old_rows->problem; !problem.empty())
      return note(fmt::format("No row expires: {}.", problem));
    if (!rewrite_refusal(analysis_).empty()) return;
    RowExpiry expiry = plan_row_expiry(analysis_);
    if (expiry.step.files.empty()) {
      if (expiry.notes.empty() && scope_.actions.size() == 1)
        note(fmt::format("No row is from before {}.", format_minute(expiry.step.cutoff_ms)));
      for (std::string& message : expiry.notes) note(std::move(message));
      return;
    }
    Step& step = add(policy::Action::expire_rows, std::move(expiry.summary), expiry.forecast);
    step.notes = std::move(expiry.notes);
    step.row_expiry = std::move(expiry.step);
    step.columns = {analysis_.old_rows->retention.column};
    if (expiry.removed.empty()) return;
    dropped_ = std::move(expiry.removed);
    data_files_ = step.forecast.data_files->after();
    for (std::size_t i = 0; i < dropped_.size(); ++i)
      replaced_ += dropped_[i] ? stats_.data_files[i].tally() : table::Tally{};
    manifests_.commit(dropped_, {}, ManifestContent::data, {});
  }

  void analyze() {
    if (table::is_replica(analysis_.metadata()) || !analysis_.damage.empty()) return;
    auto renewal = plan_statistics(analysis_);
    if (!renewal) {
      if (scope_.is_required)
        note(analysis_.snapshot_id ? "Its statistics are current." : "The table has no snapshot to analyze.");
      return;
    }
    Step& step =
        add(policy::Action::analyze, std::move(renewal->summary), {.bytes_read = renewal->bytes_read});
    step.statistics = std::move(renewal->request);
    step.columns = std::move(renewal->columns);
  }

  void compact() {
    Compaction compaction =
        plan_compaction(analysis_, scope_.filter(analysis_, policy::Action::compact), dropped_);
    if (compaction.partitions.empty()) return;
    const PartitionCompaction& total = compaction.total;
    Step& step =
        add(policy::Action::compact,
            fmt::format("Rewrite {} in {} as {}, aiming at {}.", counted(total.inputs.files, "data file"),
                        counted(std::ssize(compaction.partitions), "partition"), format_count(total.outputs),
                        format_bytes(analysis_.thresholds.target_file_bytes)),
            {.data_files = Change{data_files_, total.inputs.files, total.outputs},
             .delete_files = Change{delete_files_, total.deletes_removed},
             .bytes_read = compaction.bytes_read});
    step.compact = analysis_.compact;
    step.sort_order = sort_order();
    step.summary += fmt::format(" Strategy: {}.",
                                policy::describe_strategy(to_string(step.compact.strategy), step.sort_order));
    for (PartitionCompaction& part : compaction.partitions) {
      add_partition(step, part.partition,
                    {.files_removed = part.inputs.files,
                     .files_added = part.outputs,
                     .bytes_read = part.inputs.bytes,
                     .file_groups = std::move(part.file_groups)});
    }
    explain_moves(step);
    add_other_specs(step);
    data_files_ = step.forecast.data_files->after();
    delete_files_ = step.forecast.delete_files->after();
    replaced_ += total.inputs;
    replaced_ += {total.deletes_removed, compaction.delete_bytes_removed};
    rewritten_ = std::move(compaction.rewritten);
    std::map<int, std::int64_t> added;
    for (const StepPartition& partition : step.partitions)
      added[step.is_upserted ? partition.spec_id : analysis_.metadata().default_spec_id] +=
          partition.files_added;
    manifests_.commit(rewritten_, obsolete_deletes(), ManifestContent::data, added);
  }

  /// Returns, for each delete file, whether it applied only to data files that are rewritten.
  std::vector<bool> obsolete_deletes() const {
    std::vector<bool> spent = analysis_.live_deletes;
    const auto needed =
        analysis::deletes_in_use(analysis_, [&](std::size_t file) { return !rewritten_[file]; });
    for (std::size_t i = 0; i < spent.size(); ++i) spent[i] = spent[i] && !needed[i];
    return spent;
  }

  void explain_moves(Step& step) const {
    const PartitionSpec& current = analysis_.metadata().default_spec();
    if (step.specs.size() == 1 && step.specs.contains(current.id)) return;
    if (step.is_upserted) {
      step.notes.emplace_back(
          "Some files are under an older partition spec. The table is upserted, so their rows stay under it; "
          "only "
          "`icekeel alter --rewrite` moves them.");
      return;
    }
    const bool are_known = std::ranges::all_of(step.partitions, [&](const StepPartition& partition) {
      return partition.spec_id == current.id ||
             target_partition(step.specs.at(partition.spec_id), partition.key, current).has_value();
    });
    step.notes.emplace_back(
        are_known ? "Some files are under an older partition spec. They move to the current one, and those "
                    "that fall in the same partition are merged."
                  : "Some files are under an older partition spec. They move to the current one, which may "
                    "split or join them, so the number of new files is an estimate.");
  }

  void compact_deletes() {
    const DeleteCompaction merge = plan_delete_compaction(
        analysis_, rewritten_, scope_.filter(analysis_, policy::Action::compact_deletes));
    if (merge.partitions.empty()) return;
    const PartitionDeleteCompaction& total = merge.total;
    std::vector<std::string> parts;
    const auto mention = [&](std::string_view verb, std::int64_t files, std::string_view noun) {
      if (files > 0) parts.push_back(fmt::format("{} {}", verb, counted(files, noun)));
    };
    mention("drop", total.dangling.files(), "dangling delete file");
    mention("merge", total.position.files, "position delete file");
    mention("convert", total.equality.files, "equality delete file");
    Step& step =
        add(policy::Action::compact_deletes,
            fmt::format("In {}, {}.", counted(std::ssize(merge.partitions), "partition"), join(parts, ", ")),
            {.delete_files = Change{delete_files_, total.files_removed(), total.outputs},
             .bytes_read = total.bytes_read});
    step.compact.rewrites_all = analysis_.compact.rewrites_all;
    std::map<int, std::int64_t> added;
    for (const PartitionDeleteCompaction& part : merge.partitions) {
      added[stats_.partitions[part.partition].spec_id] += part.outputs;
      add_partition(step, part.partition,
                    {.files_removed = part.files_removed(),
                     .files_added = part.outputs,
                     .bytes_read = part.bytes_read,
                     .has_position_deletes =
                         part.position.files + part.dangling.position.files + part.dangling.vectors.files > 0,
                     .has_equality_deletes = part.equality.files > 0,
                     .merges_position_deletes = part.position.files > 0});
    }
    add_other_specs(step);
    manifests_.commit({}, merge.removed, ManifestContent::deletes, added);
    if (total.equality.files > 0) {
      step.notes.emplace_back(
          "Manifests do not show which rows an equality delete matches, so the new files and the bytes read "
          "are upper bounds.");
    }
    replaced_ +=
        {total.files_removed(), total.dangling.bytes() + total.position.bytes + total.equality.bytes};
    delete_files_ = step.forecast.delete_files->after();
  }

  void compact_manifests() {
    // The decision to rewrite uses the table's present manifests, since other engines keep the manifests that
    // they empty.
    const ManifestCompaction needed = plan_manifest_compaction(analysis_);
    const ManifestCompaction merge = manifests_.rewrite(needed.spec_ids);
    if (needed.inputs == 0 || merge.inputs == 0) return;
    Step& step = add(
        policy::Action::compact_manifests,
        fmt::format("Rewrite {} as {}, clustered by partition.", counted(merge.inputs, "manifest"),
                    format_count(merge.outputs)),
        {.manifests = Change{manifests_.count(), merge.inputs, merge.outputs},
         .bytes_read = scope_.has_budget ? std::min(merge.bytes_read, needed.bytes_read) : merge.bytes_read});
    for (const int spec_id : needed.spec_ids) step.specs.try_emplace(spec_id, stats_.specs.at(spec_id));
    step.compact.rewrites_all = analysis_.compact.rewrites_all;
    rewritten_specs_ = needed.spec_ids;
  }

  /// The current manifest list, and the manifests that the steps so far replace.
  table::Tally replaced_metadata() const {
    table::Tally replaced{1, stats_.history.current_list_bytes};
    for (std::size_t i = 0; i < stats_.manifests.size(); ++i) {
      const analysis::ManifestFileStats& manifest = stats_.manifests[i];
      const std::size_t end =
          i + 1 < stats_.manifests.size() ? stats_.manifests[i + 1].first_data_file : rewritten_.size();
      bool is_replaced = manifest.live_files == 0 || rewritten_specs_.contains(manifest.spec_id) ||
                         (manifest.content == ManifestContent::deletes && delete_files_ == 0);
      for (std::size_t file = manifest.first_data_file;
           file < std::min(end, rewritten_.size()) && !is_replaced; ++file) {
        is_replaced = rewritten_[file];
      }
      if (is_replaced) replaced += {1, manifest.bytes};
    }
    return replaced;
  }

  void expire() {
    const policy::Retention& retention = analysis_.retention;
    const std::int64_t new_commits = std::ranges::count_if(
        plan_.steps, [](const Step& step) { return step.action != policy::Action::analyze; });
    Expiry expiry = plan_expiry(analysis_, retention, {.new_commits = new_commits});
    const bool frees_replaced = !std::ranges::contains(expiry.retained, true);
    if (frees_replaced && expiry.freed && new_commits > 0) {
      expiry.freed->content += replaced_;
      expiry.freed->metadata += replaced_metadata();
    }
    if (!frees_replaced && replaced_.files > 0) {
      plan_.steps.front().notes.push_back(fmt::format(
          "The {} that this plan replaces stay in storage until the snapshots that hold them expire.",
          format_bytes(replaced_.bytes)));
    }
    const std::vector<std::string> held = explain_held(analysis_, expiry);
    const bool cleans_metadata = analysis_.limits.cleans_metadata.value_or(false) &&
                                 analysis_.metadata().schemas.size() + analysis_.metadata().specs.size() > 2;
    if (expiry.snapshots_removed == 0 && expiry.refs_removed.empty() &&
        !(cleans_metadata && scope_.is_required)) {
      for (const std::string& message : held) note(message);
      if (held.empty() && scope_.actions.size() == 1) note(explain_no_expiry(analysis_));
      return;
    }
    const std::string age = retention.max_age_ms <= 0
                                ? "of any age"
                                : fmt::format("replaced over {} ago", format_duration(retention.max_age_ms));
    Step& step = add(policy::Action::expire,
                     fmt::format("Expire {} {} ({}), keeping at least {} ({}).",
                                 counted(expiry.snapshots_removed, "snapshot"), age, retention.max_age_source,
                                 format_count(retention.min_snapshots), retention.min_snapshots_source),
                     {.snapshots = Change{std::ssize(expiry.retained) + new_commits, expiry.snapshots_removed,
                                          std::ssize(expiry.carried)},
                      .bytes_freed = expiry.freed.transform(&Freed::bytes),
                      .objects_deleted = expiry.freed.transform(&Freed::objects)});
    step.notes = explain_expiry(analysis_, expiry);
    step.notes.append_range(held);
    step.cleans_metadata = cleans_metadata;
    if (cleans_metadata) {
      step.notes.emplace_back(
          "Schemas and partition specs that nothing uses are dropped. A snapshot whose spec is dropped can "
          "no "
          "longer be restored from quarantine.");
    }
    step.at_risk_from_engines = at_risk_from_engines(analysis_);
    step.adopted_from = table_property::adopted_from.find(analysis_.metadata().properties).value_or("");
    // Athena's VACUUM removes orphans too, so it needs to know what the plan allows for those.
    step.orphan_min_age_ms = analysis_.limits.orphan_min_age_ms.value_or(orphan_age_ms);
    const bool skips_orphans =
        analysis_.limits.forbidden.contains(policy::Action::orphans) ||
        (scope_.actions.size() > 1 && !scope_.actions.contains(policy::Action::orphans));
    if (skips_orphans && step.at_risk_from_engines.empty())
      step.at_risk_from_engines = "orphan files, which this plan leaves alone";
    step.expiry = {retention, std::move(expiry)};
  }

  void orphans() {
    const std::int64_t age_ms = analysis_.limits.orphan_min_age_ms.value_or(orphan_age_ms);
    Step& step = add(policy::Action::orphans,
                     fmt::format("Look in the table's data and metadata folders for files that no snapshot "
                                 "uses, and that are over {} old.",
                                 format_duration(age_ms)),
                     {.bytes_freed = std::nullopt, .objects_deleted = std::nullopt});
    step.orphan_min_age_ms = age_ms;
    step.at_risk_from_engines = at_risk_from_engines(analysis_);
  }

  const analysis::TableAnalysis& analysis_;
  const Scope& scope_;
  const analysis::ManifestStats& stats_;
  Plan plan_;
  // The table as the steps so far leave it.
  std::int64_t data_files_;
  std::int64_t delete_files_;
  ManifestForecast manifests_;
  /// By data file: those that `expire-rows` removes, and those that `compact` does.
  std::vector<bool> dropped_;
  std::vector<bool> rewritten_;
  std::set<int> rewritten_specs_;
  /// Data and delete files.
  table::Tally replaced_;
};

}  // namespace

PartitionFilter Scope::filter(const analysis::TableAnalysis& analysis, policy::Action action) const {
  const auto& unaffordable =
      action == policy::Action::compact ? unaffordable_compactions : unaffordable_delete_compactions;
  const auto settling_ms = settled_for_ms ? settled_for_ms : analysis.limits.settled_for_ms;
  return [&, settling_ms](std::uint32_t partition) {
    const auto written_ms = analysis.stats.partitions[partition].last_written_ms;
    return !unaffordable.contains(partition) &&
           (!settling_ms || written_ms <= analysis.now_ms - *settling_ms);
  };
}

Plan plan_table(const analysis::TableAnalysis& analysis, const Scope& scope) {
  return TablePlanner(analysis, scope).write();
}

}  // namespace icekeel::plan
