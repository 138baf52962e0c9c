#include "health/playbook.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "format/history.h"
#include "health/compact_settings.h"
#include "health/managed.h"
#include "health/planners/compact_deletes.h"
#include "health/planners/compact_manifests.h"
#include "health/planners/expiry_notes.h"
#include "health/planners/idle_reasons.h"
#include "health/planners/landing.h"
#include "health/policy.h"
#include "table/replica_mark.h"

namespace icekeel {
namespace {

/// A recent write that has yet to be published, and that any commit on `main` would strand.
std::optional<std::string> find_waiting_write(const Survey& survey) {
  const TableMetadata& table = survey.metadata();
  const auto waits = [&](const Snapshot* head) {
    return head != nullptr && table.current_snapshot_id && head->id != table.current_snapshot_id &&
           survey.now_ms - head->timestamp_ms < survey.retention.max_age_ms &&
           descends_from(table, head, *table.current_snapshot_id);
  };
  for (const auto& [name, ref] : table.refs) {
    if (ref.is_branch && waits(table.find_snapshot(ref.snapshot_id)))
      return fmt::format("the branch '{}'", name);
  }
  for (const std::int64_t id : survey.ages.staged) {
    // An append can be cherry-picked at any time.
    const Snapshot* staged = table.find_snapshot(id);
    if (staged->operation != Operation::append && waits(staged))
      return fmt::format("the staged write {}", id);
  }
  return std::nullopt;
}

class Playbook {
 public:
  Playbook(const Survey& survey, const Scope& scope)
      : survey_(survey),
        scope_(scope),
        census_(survey.census),
        data_files_(census_.data.files),
        delete_files_(census_.deletes.files()),
        manifests_(survey) {}

  Plan write() && {
    if (!survey_.table.superseded_by.empty()) {
      note(fmt::format("Nothing is planned: {} is newer, and a repair acts on the table as it is now.",
                       survey_.table.superseded_by));
      return std::move(plan_);
    }
    if (survey_.ownership.is_read_only()) {
      const OtherOwner& owner = survey_.ownership.others.front();
      note(fmt::format("Nothing is planned: {}. {}", owner.reason, ownership_advice(survey_.table, owner)));
      return std::move(plan_);
    }
    if (const std::string refusal = rewrite_refusal(survey_); !refusal.empty())
      note("Nothing is rewritten: " + refusal + ".");
    for (const Action action : survey_.limits.forbidden) {
      if (scope_.actions == std::set{action}) note(policy_forbids(action));
    }
    note_managed();
    rewrite();
    if (!survey_.retention.forbidden.empty()) {
      note("Nothing is expired or deleted: " + survey_.retention.forbidden + "." +
           (survey_.ownership.others.empty()
                ? ""
                : " " + ownership_advice(survey_.table, survey_.ownership.others.front())));
      return std::move(plan_);
    }
    if (wants(Action::expire)) expire();
    // Only a listing shows orphans, and a table that needs nothing else does not earn one unasked.
    if (wants(Action::orphans) && (!plan_.steps.empty() || scope_.actions.size() == 1)) orphans();
    return std::move(plan_);
  }

 private:
  bool is_asked(Action action) const {
    return scope_.actions.contains(action) && !survey_.limits.forbidden.contains(action);
  }
  bool wants(Action action) const {
    return is_asked(action) && (scope_.includes_managed || !is_managed(survey_.upkeep, action));
  }
  void note(std::string message) { plan_.notes.push_back({survey_.table.name, std::move(message)}); }

  void note_managed() {
    std::vector<std::string> actions;
    for (const Action action : all_actions()) {
      if (is_asked(action) && is_managed(survey_.upkeep, action)) actions.emplace_back(to_string(action));
    }
    if (actions.empty()) return;
    const std::string& manager = survey_.upkeep.manager;
    note(scope_.includes_managed
             ? fmt::format("This is also the work of {}: {}. If both run at once, one loses its commit.",
                           manager, join(actions, ", "))
             : fmt::format("This is left to {}: {}. Pass --include-managed to plan it all the same.", manager,
                           join(actions, ", ")));
  }

  Step& add(Action action, std::string summary, const Forecast& forecast) {
    return plan_.steps.emplace_back(
        Step{.table = survey_.table.name,
             .table_uuid = survey_.metadata().uuid,
             .location = survey_.metadata().location,
             .format_version = survey_.metadata().format_version,
             .snapshot_id = survey_.metadata().id_text(survey_.snapshot_id),
             .action = action,
             .summary = std::move(summary),
             .forecast = forecast,
             .thresholds = survey_.thresholds,
             .is_bounded = scope_.has_budget || scope_.settled_for_ms || survey_.limits.settled_for_ms,
             .has_mixed_specs = census_.specs.size() > 1,
             .is_upserted = survey_.last_upsert.has_value()});
  }

  void add_partition(Step& step, std::uint32_t position, StepPartition partition) const {
    const CensusPartition& counted = census_.partitions[position];
    partition.spec_id = counted.spec_id;
    partition.key = counted.key;
    step.specs.try_emplace(counted.spec_id, survey_.spec_of(counted));
    step.partitions.push_back(std::move(partition));
  }

  void rewrite() {
    if (is_replica(survey_.metadata())) {
      if (wants(Action::compact) || wants(Action::compact_deletes) || wants(Action::compact_manifests))
        note(
            "Nothing is rewritten: it is a replica, and a commit would end its replication. Repair its "
            "source.");
      return;
    }
    if (const auto waiting = scope_.actions.size() > 1 ? find_waiting_write(survey_) : std::nullopt) {
      note(
          fmt::format("Nothing is rewritten: {} is just ahead of main, and could no longer be published by a "
                      "fast-forward. `icekeel compact` rewrites all the same.",
                      *waiting));
      return;
    }
    if (wants(Action::compact)) compact();
    if (wants(Action::compact_deletes)) compact_deletes();
    if (wants(Action::compact_manifests)) compact_manifests();
    if (plan_.steps.empty()) explain_no_rewrite();
  }

  /// In a plan of several actions, a table that is simply healthy gets no note.
  void explain_no_rewrite() {
    for (const Action action : {Action::compact, Action::compact_deletes, Action::compact_manifests}) {
      if (!wants(action) || scope_.has_budget) continue;
      IdleReason reason = explain_idle(
          survey_, action, scope_.settled_for_ms ? scope_.settled_for_ms : survey_.limits.settled_for_ms);
      if (!reason.message.empty() && (reason.is_held_back || scope_.actions.size() == 1))
        note(std::move(reason.message));
    }
  }

  std::string sort_order() const {
    const TableMetadata& metadata = survey_.metadata();
    const auto id = survey_.compact.sort_order_id;
    return id ? describe(*metadata.find_sort_order(*id), metadata.current_schema())
              : survey_.compact.sort_order;
  }

  void compact() {
    Compaction compaction = plan_compaction(survey_, scope_.filter(survey_, Action::compact));
    if (compaction.partitions.empty()) return;
    const PartitionCompaction& total = compaction.total;
    Step& step =
        add(Action::compact,
            fmt::format("Rewrite {} in {} as {}, aiming at {}.", counted(total.inputs.files, "data file"),
                        counted(std::ssize(compaction.partitions), "partition"), format_count(total.outputs),
                        format_bytes(survey_.thresholds.target_file_bytes)),
            {.data_files = Change{data_files_, total.inputs.files, total.outputs},
             .delete_files = Change{delete_files_, total.deletes_removed},
             .bytes_read = compaction.bytes_read});
    step.compact = survey_.compact;
    step.sort_order = sort_order();
    step.summary +=
        fmt::format(" Strategy: {}.", describe_strategy(to_string(step.compact.strategy), step.sort_order));
    for (PartitionCompaction& part : compaction.partitions) {
      add_partition(step, part.partition,
                    {.files_removed = part.inputs.files,
                     .files_added = part.outputs,
                     .bytes_read = part.inputs.bytes,
                     .file_groups = std::move(part.file_groups)});
    }
    explain_moves(step);
    data_files_ = step.forecast.data_files->after();
    delete_files_ = step.forecast.delete_files->after();
    replaced_ = total.inputs;
    replaced_ += {total.deletes_removed, compaction.delete_bytes_removed};
    rewritten_ = std::move(compaction.rewritten);
    std::map<int, std::int64_t> added;
    for (const StepPartition& partition : step.partitions)
      added[step.is_upserted ? partition.spec_id : survey_.metadata().default_spec_id] +=
          partition.files_added;
    manifests_.commit(rewritten_, spent_deletes(), ManifestContent::data, added);
  }

  /// By delete file: whether it applied only to files that are rewritten.
  std::vector<bool> spent_deletes() const {
    std::vector<bool> spent = survey_.live_deletes;
    const auto needed = deletes_in_use(survey_, [&](std::size_t file) { return !rewritten_[file]; });
    for (std::size_t i = 0; i < spent.size(); ++i) spent[i] = spent[i] && !needed[i];
    return spent;
  }

  void explain_moves(Step& step) const {
    const PartitionSpec& current = survey_.metadata().default_spec();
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
             landing_partition(step.specs.at(partition.spec_id), partition.key, current).has_value();
    });
    step.notes.emplace_back(
        are_known ? "Some files are under an older partition spec. They move to the current one, and those "
                    "that land in the same partition are merged."
                  : "Some files are under an older partition spec. They move to the current one, which may "
                    "split or join them, so the number of new files is an estimate.");
  }

  void compact_deletes() {
    const DeleteCompaction merge =
        plan_delete_compaction(survey_, rewritten_, scope_.filter(survey_, Action::compact_deletes));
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
        add(Action::compact_deletes,
            fmt::format("In {}, {}.", counted(std::ssize(merge.partitions), "partition"), join(parts, ", ")),
            {.delete_files = Change{delete_files_, total.files_removed(), total.outputs},
             .bytes_read = total.bytes_read});
    step.compact.rewrites_all = survey_.compact.rewrites_all;
    std::map<int, std::int64_t> added;
    for (const PartitionDeleteCompaction& part : merge.partitions) {
      added[census_.partitions[part.partition].spec_id] += part.outputs;
      add_partition(step, part.partition,
                    {.files_removed = part.files_removed(),
                     .files_added = part.outputs,
                     .bytes_read = part.bytes_read,
                     .has_position_deletes =
                         part.position.files + part.dangling.position.files + part.dangling.vectors.files > 0,
                     .has_equality_deletes = part.equality.files > 0,
                     .merges_position_deletes = part.position.files > 0});
    }
    manifests_.commit({}, merge.removed, ManifestContent::deletes, added);
    if (total.equality.files > 0) {
      step.notes.emplace_back(
          "Manifests cannot say which rows an equality delete hits, so the new files and the bytes "
          "read are upper bounds.");
    }
    replaced_ +=
        {total.files_removed(), total.dangling.bytes() + total.position.bytes + total.equality.bytes};
    delete_files_ = step.forecast.delete_files->after();
  }

  void compact_manifests() {
    // Whether to rewrite is judged on the table as it is, since engines keep the manifests that they empty.
    const ManifestCompaction needed = plan_manifest_compaction(survey_);
    const ManifestCompaction merge = manifests_.rewrite(needed.spec_ids);
    if (needed.inputs == 0 || merge.inputs == 0) return;
    Step& step = add(
        Action::compact_manifests,
        fmt::format("Rewrite {} as {}, clustered by partition.", counted(merge.inputs, "manifest"),
                    format_count(merge.outputs)),
        {.manifests = Change{manifests_.count(), merge.inputs, merge.outputs},
         .bytes_read = scope_.has_budget ? std::min(merge.bytes_read, needed.bytes_read) : merge.bytes_read});
    for (const int spec_id : needed.spec_ids) step.specs.try_emplace(spec_id, census_.specs.at(spec_id));
    step.compact.rewrites_all = survey_.compact.rewrites_all;
    rewritten_specs_ = needed.spec_ids;
  }

  /// The current snapshot's list, and those of its manifests that the steps so far replace.
  Tally replaced_metadata() const {
    Tally replaced{1, census_.history.current_list_bytes};
    for (std::size_t i = 0; i < census_.manifests.size(); ++i) {
      const CensusManifest& manifest = census_.manifests[i];
      const std::size_t end =
          i + 1 < census_.manifests.size() ? census_.manifests[i + 1].first_data_file : rewritten_.size();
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
    const Retention& retention = survey_.retention;
    const std::int64_t new_commits = std::ssize(plan_.steps);
    Expiry expiry = plan_expiry(survey_, retention, {.new_commits = new_commits});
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
    const std::vector<std::string> held = explain_held(survey_, expiry);
    if (expiry.snapshots_removed == 0 && expiry.refs_removed.empty()) {
      for (const std::string& message : held) note(message);
      if (held.empty() && scope_.actions.size() == 1) note(explain_no_expiry(survey_));
      return;
    }
    Step& step = add(Action::expire,
                     fmt::format("Expire {} replaced over {} ago ({}), keeping at least {} ({}).",
                                 counted(expiry.snapshots_removed, "snapshot"),
                                 format_duration(retention.max_age_ms), retention.max_age_source,
                                 format_count(retention.min_snapshots), retention.min_snapshots_source),
                     {.snapshots = Change{std::ssize(expiry.retained) + new_commits, expiry.snapshots_removed,
                                          std::ssize(expiry.carried)},
                      .bytes_freed = expiry.freed.transform(&Freed::bytes),
                      .objects_deleted = expiry.freed.transform(&Freed::objects)});
    step.notes = explain_expiry(survey_, expiry);
    step.notes.append_range(held);
    step.at_risk_from_engines = at_risk_from_engines(survey_);
    step.expiry = {retention, std::move(expiry)};
  }

  void orphans() {
    const std::int64_t age_ms = survey_.limits.orphan_min_age_ms.value_or(orphan_age_ms);
    Step& step = add(Action::orphans,
                     fmt::format("Look in the table's data and metadata folders for files that no snapshot "
                                 "uses, and that are over {} old.",
                                 format_duration(age_ms)),
                     {.bytes_freed = std::nullopt, .objects_deleted = std::nullopt});
    step.orphan_min_age_ms = age_ms;
    step.at_risk_from_engines = at_risk_from_engines(survey_);
  }

  const Survey& survey_;
  const Scope& scope_;
  const Census& census_;
  Plan plan_;
  // The table as the steps so far leave it.
  std::int64_t data_files_;
  std::int64_t delete_files_;
  ManifestForecast manifests_;
  std::vector<bool> rewritten_;
  std::set<int> rewritten_specs_;
  /// Data and delete files.
  Tally replaced_;
};

}  // namespace

PartitionFilter Scope::filter(const Survey& survey, Action action) const {
  const auto& unaffordable =
      action == Action::compact ? unaffordable_compactions : unaffordable_delete_compactions;
  const auto settling_ms = settled_for_ms ? settled_for_ms : survey.limits.settled_for_ms;
  return [&, settling_ms](std::uint32_t partition) {
    const auto written_ms = survey.census.partitions[partition].last_written_ms;
    return !unaffordable.contains(partition) && (!settling_ms || written_ms <= survey.now_ms - *settling_ms);
  };
}

Plan make_playbook(const Survey& survey, const Scope& scope) {
  return Playbook(survey, scope).write();
}

}  // namespace icekeel
