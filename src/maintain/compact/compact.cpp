#include "maintain/compact/compact.h"

#include <algorithm>
#include <atomic>
#include <expected>
#include <ranges>
#include <unordered_set>

#include "base/cancellation.h"
#include "base/json/stored.h"
#include "maintain/compact/commit_groups.h"
#include "maintain/compact/groups.h"
#include "maintain/compact/rewrite/rewrite.h"
#include "maintain/compact/split_groups.h"
#include "maintain/compact/task_results.h"

namespace icekeel::maintain {
namespace {

/// A group that conflicts more often than this is abandoned.
constexpr int max_retries = 2;
/// The memory that an input's manifest entry uses, in all its copies, until it is committed.
constexpr std::int64_t bytes_per_input = 4 * kib;

/// Small groups mostly wait for a remote store, so more of them run at once than there are cores.
int threads_for(const std::vector<LiveGroup>& groups, const table::Table& table, const Resources& resources) {
  constexpr std::int64_t max_threads = 32;
  // Each group fetches its own files in parallel, so groups of many files need few extra threads.
  constexpr std::int64_t enough_files = 512;
  constexpr std::int64_t memory_per_stored_byte = 16;
  if (!table.store->is_remote(table.metadata.location)) return 0;
  std::int64_t largest = mib;
  std::int64_t files = 1;
  for (const LiveGroup& group : groups) {
    files += std::ssize(group.tasks);
    std::int64_t bytes = 0;
    for (const table::ScanTask& task : group.tasks) bytes += task.data.file.size_bytes;
    largest = std::max(largest, bytes);
  }
  return static_cast<int>(std::min({resources.memory_bytes / 2 / memory_per_stored_byte / largest,
                                    divide_up(enough_files * std::ssize(groups), files), max_threads}));
}

HeadFiles head_files_of(std::span<const PendingGroup> groups, const table::Table& table,
                        const Resources& resources) {
  std::unordered_set<analysis::PathHash> planned;
  for (const PendingGroup& group : groups) planned.insert_range(group.files);
  return {table, table.head(), resources, [&](const table::ScanTask& task) {
            return planned.contains(analysis::hash_path(task.data.file.path));
          }};
}

bool has_head_of(const table::Table& current, const table::Table& earlier) {
  return earlier.head() != nullptr && current.metadata.find_snapshot(earlier.head()->id) != nullptr;
}

/// If the snapshot being read has expired, the files that only it used may be gone.
bool has_head_expired(const table::Table& table) {
  try {
    return !has_head_of(table::reload(table), table);
  } catch (const Error&) {
    return false;  // The caller reports the original failure.
  }
}

struct Totals {
  std::int64_t rows = 0;
  rows::RowDigest decoded;
  std::int64_t copied_bytes = 0;
  std::int64_t committed = 0;
  /// These three count each planned group once, by its first rewrite.
  std::int64_t gained_deletes = 0;
  std::int64_t carried = 0;
  std::int64_t redone = 0;
  std::int64_t carried_rows = 0;
  std::int64_t unstarted = 0;
};

/// Runs a compaction step in rounds. Each round reads one head, and rewrites as many groups as fit in memory.
/// A group that conflicts with another writer is retried in a later round.
class CompactionRun {
 public:
  CompactionRun(const plan::Step& step, const RepairContext& context)
      : step_(step),
        context_(context),
        max_files_(std::max<std::int64_t>(context.resources.memory_bytes / 4 / bytes_per_input, 1024)),
        pending_(pending_groups(step, max_files_)) {}

  StepResult run(const table::Table& table) && {
    if (!commit_task_results(table)) run_round(table);
    while (!pending_.empty() && !context_.is_out_of_time() && !has_stopped_) {
      try {
        const table::Table current = table::reload(table);
        if (table.metadata.uuid && current.metadata.uuid != table.metadata.uuid)
          fail_invalid("the table was replaced by another table");
        table::check_writable(current);
        run_round(current);
      } catch (const std::exception&) {
        if (result_.snapshot_ids.empty()) throw;
        fail(current_error());
        has_stopped_ = true;
      }
    }
    totals_.unstarted += std::ssize(pending_);
    report();
    return std::move(result_);
  }

 private:
  std::vector<PendingGroup> take_round() {
    auto end = pending_.begin();
    for (std::size_t files = 0; end != pending_.end() && (files += end->files.size()) <= max_files_;) ++end;
    std::vector<PendingGroup> round(std::make_move_iterator(pending_.begin()), std::make_move_iterator(end));
    pending_.erase(pending_.begin(), end);
    return round;
  }

  void run_round(const table::Table& table) {
    const std::vector<PendingGroup> round = take_round();
    HeadFiles head = head_files_of(round, table, context_.resources);
    FittedSettings fitted(step_, table, head, context_.resources);
    begin_round(head);
    SplitGroups split = split_groups(live_groups(round, head, fitted.settings, result_), fitted.settings,
                                     KeyLookup::by_manifest);
    result_.notes.append_range(split.notes);
    if (!split.notes.empty()) idle_reason_ = "its files cannot be merged";
    if (split.unmapped) {
      idle_reason_ = "its files store a column that is not mapped";
      result_.notes.push_back(fmt::format("Left {} alone: {}. {}", counted(split.unmapped_files, "file"),
                                          split.unmapped->what(), split.unmapped->next_step()));
    }
    rewrite_all(std::move(split.groups), table, head, fitted.settings);
    end_round(head);
  }

  /// Commits the groups that workers have rewritten, starting from the table version that they read. Returns
  /// false if there are none.
  bool commit_task_results(const table::Table& current) {
    if (context_.task_results == nullptr) return false;
    std::vector<const Json*> results;
    for (const Json& result : *context_.task_results) {
      const bool is_ours = result.at("location") == step_.location &&
                           optional_text_at(result, "table_uuid") == step_.table_uuid;
      if (is_ours &&
          (results.empty() || result.at("metadata_location") == results.front()->at("metadata_location")))
        results.push_back(&result);
    }
    if (results.empty()) return false;
    const std::string version = text_at(*results.front(), "metadata_location");
    const bool is_there =
        in_file("metadata file", version, [&] { return current.store->stat(version).has_value(); });
    const table::Table table =
        is_there ? table::at_version(current, catalog::read_metadata_file(*current.store, version)) : current;
    if (!is_there || !has_head_of(current, table)) {
      result_.notes.emplace_back("Ignored the workers' results: the table version that they read is gone.");
      return false;
    }
    if (table.metadata.uuid != current.metadata.uuid) fail_invalid("the workers read another table");
    HeadFiles head = head_files_of(pending_, table, context_.resources);
    std::unordered_set<analysis::PathHash> taken;
    std::vector<VerifiedGroup> groups;
    for (const Json* result : results) {
      for (const Json& json : list_at(*result, "groups")) add_unless_taken(json, table, head, taken, groups);
    }
    for (PendingGroup& group : pending_)
      std::erase_if(group.files, [&](analysis::PathHash file) { return taken.contains(file); });
    std::erase_if(pending_, [](const PendingGroup& group) { return group.files.empty(); });
    result_.details["groups_from_workers"] = groups.size();
    begin_round(head);
    GroupCommitter committer(table, head, context_);
    commit(committer, std::move(groups));
    end_round(head);
    return true;
  }

  /// A task that ran twice reports its groups twice, and the first report is used.
  void add_unless_taken(const Json& json, const table::Table& table, const HeadFiles& head,
                        std::unordered_set<analysis::PathHash>& taken, std::vector<VerifiedGroup>& groups) {
    try {
      VerifiedGroup group = group_from_json(json, table, head, context_.resources.clock());
      const auto hashes = group.inputs | std::views::transform([](const table::ScanTask& task) {
                            return analysis::hash_path(task.data.file.path);
                          });
      if (std::ranges::any_of(hashes, [&](analysis::PathHash file) { return taken.contains(file); })) return;
      taken.insert_range(hashes);
      groups.push_back(std::move(group));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid) throw;
      result_.notes.push_back(fmt::format("Ignored a worker's file group: {}.", error.what()));
    }
  }

  void begin_round(const HeadFiles& head) {
    if (!result_.actual.data_files)
      result_.actual = {.data_files = {{head.data_files}},
                        .delete_files = {{head.reader.planner.delete_files()}}};
    read_deletes_.assign(head.needed_by_others.size(), false);
  }

  void end_round(const HeadFiles& head) {
    for (std::uint32_t index = 0; index < read_deletes_.size(); ++index) {
      const ContentFile& file = head.delete_file(index).file;
      if (read_deletes_[index])
        result_.actual.bytes_read += file.content_size_bytes.value_or(file.size_bytes);
    }
  }

  void rewrite_all(std::vector<LiveGroup> groups, const table::Table& table, HeadFiles& head,
                   const RewriteSettings& settings) {
    const Events& events = context_.resources.events;
    const std::int64_t max_commits = std::max<std::int64_t>(step_.compact.max_commits, 1);
    // The first commit after an upgrade to version 3 assigns row ids, which the outputs of a later commit
    // would lack.
    const bool awaits_row_ids =
        settings.has_lineage() && std::ranges::any_of(head.wanted, [](const table::ScanTask& task) {
          return !task.data.file.first_row_id;
        });
    const std::size_t per_commit = divide_up(std::ssize(groups), awaits_row_ids ? 1 : max_commits);
    GroupCommitter committer(table, head, context_);
    std::vector<VerifiedGroup> waiting;
    using Outcome = std::expected<std::optional<VerifiedGroup>, Error>;
    const auto rewrite = [&](std::size_t i) -> Outcome {
      if (context_.is_out_of_time() || has_stopped_) return std::nullopt;
      RewriteInputs inputs{std::move(groups[i].tasks), std::move(groups[i].traits)};
      try {
        check_cancelled();
        if (groups[i].failure) throw *std::move(groups[i].failure);
        VerifiedGroup verified = rewrite_and_verify(inputs, head, settings, events);
        verified.retries = groups[i].retries;
        return verified;
      } catch (const std::exception&) {
        if (inputs.has_other_key) {
          return VerifiedGroup{
              .inputs = std::move(inputs.tasks),
              .retries = groups[i].retries,
              .concurrent = {.conflict = "a file has another encryption key than its manifest"}};
        }
        if (current_error().kind() == ErrorKind::not_found && has_head_expired(table)) {
          return VerifiedGroup{.inputs = std::move(inputs.tasks),
                               .retries = groups[i].retries,
                               .concurrent = {.conflict = "the snapshot that was being read has expired"}};
        }
        if (max_commits == 1 && current_error().kind() != ErrorKind::archived) throw;
        return std::unexpected(current_error());
      }
    };
    Workers more(threads_for(groups, table, context_.resources));
    larger_of(settings.workers, more)
        .map_in_order(groups.size(), rewrite, [&](std::size_t i, Outcome outcome) {
          events.progress("compacting", i + 1, groups.size());
          if (!outcome) return fail(outcome.error());
          if (!*outcome)
            ++totals_.unstarted;
          else if ((*outcome)->concurrent.conflict.empty())
            waiting.push_back(**std::move(outcome));
          else
            set_back(**std::move(outcome));
          if (waiting.size() >= per_commit) commit(committer, std::exchange(waiting, {}));
        });
    commit(committer, std::move(waiting));
  }

  void commit(GroupCommitter& committer, std::vector<VerifiedGroup> groups) {
    if (has_stopped_) return;
    try {
      GroupOutcomes outcomes = committer.commit(std::move(groups), result_);
      for (const VerifiedGroup& group : outcomes.committed) count(group);
      for (VerifiedGroup& group : outcomes.conflicted) set_back(std::move(group));
    } catch (const std::exception&) {
      fail(current_error());
    }
    has_stopped_ = result_.status == StepStatus::unknown;
  }

  void count(const VerifiedGroup& group) {
    result_.actual.data_files->removed += std::ssize(group.inputs);
    result_.actual.data_files->added += std::ssize(group.outputs);
    for (const table::ScanTask& input : group.inputs) {
      result_.actual.bytes_read += input.data.file.size_bytes;
      mark_deletes(input.deletes, read_deletes_);
    }
    for (const table::PlacedFile& output : group.outputs) totals_.rows += output.file.record_count;
    for (const Positions& dead : group.concurrent.dead) totals_.carried_rows += dead.size();
    totals_.decoded += group.decoded;
    totals_.copied_bytes += group.copied_bytes;
    ++totals_.committed;
    if (group.retries > 0 || !group.concurrent.gained_deletes) return;
    ++totals_.gained_deletes;
    ++totals_.carried;
  }

  void set_back(VerifiedGroup group) {
    const std::string& conflict = group.concurrent.conflict;
    const std::string files = counted(std::ssize(group.inputs), "file");
    if (group.retries == 0 && group.concurrent.gained_deletes) ++totals_.gained_deletes;
    if (group.retries < max_retries && !context_.is_out_of_time()) {
      if (group.retries == 0) ++totals_.redone;
      result_.notes.push_back(fmt::format("Retried a group of {}: {}.", files, conflict));
      return pending_.append_range(pending_again({std::move(group.inputs), group.retries}));
    }
    if (result_.status == StepStatus::done)
      std::tie(result_.status, result_.reason) = std::pair(StepStatus::conflict, conflict);
    result_.notes.push_back(fmt::format("Left {} alone: {}.", files, conflict));
  }

  void fail(const Error& error) {
    if (error.kind() == ErrorKind::archived) {
      idle_reason_ = "its files are archived";
      return result_.notes.push_back(fmt::format("Skipped a group: {}.", error.what()));
    }
    if (result_.status == StepStatus::unknown || result_.status == StepStatus::failed) {
      if (result_.reason != error.what()) result_.notes.push_back(fmt::format("Also: {}.", error.what()));
      return;
    }
    result_.status = StepStatus::failed;
    result_.reason = error.what();
    result_.failure = error;
  }

  void report() {
    result_.details["proof"] = {{"rows", totals_.rows},
                                {"decoded_rows", totals_.decoded.rows},
                                {"digest", to_hex(totals_.decoded)},
                                {"copied_bytes", totals_.copied_bytes}};
    result_.details["groups"] = {{"committed", totals_.committed},
                                 {"gained_deletes", totals_.gained_deletes},
                                 {"carried", totals_.carried},
                                 {"redone", totals_.redone},
                                 {"carried_rows", totals_.carried_rows}};
    if (totals_.committed > 0)
      result_.notes.push_back(
          fmt::format("Verified: the new files hold the same {}.", counted(totals_.rows, "row")));
    if (totals_.carried_rows > 0) {
      result_.notes.push_back(
          fmt::format("Carried over the deletes of {} that other writers committed concurrently.",
                      counted(totals_.carried_rows, "row")));
    }
    if (totals_.unstarted > 0)
      result_.notes.push_back(fmt::format("{} not started; run the command again to continue.",
                                          counted(totals_.unstarted, "group")));
    if (result_.status != StepStatus::done || !result_.snapshot_ids.empty()) return;
    result_.status = StepStatus::skipped;
    result_.reason = totals_.unstarted > 0 ? "the time ran out" : idle_reason_;
  }

  const plan::Step& step_;
  const RepairContext& context_;
  std::size_t max_files_;
  std::vector<PendingGroup> pending_;

  StepResult result_;
  Totals totals_;
  /// Indexed by the delete files of the round's head.
  std::vector<bool> read_deletes_;
  /// After a commit of unknown outcome, or a round that failed, nothing more is tried.
  std::atomic<bool> has_stopped_ = false;
  /// The reason to report if nothing is committed.
  std::string idle_reason_ = "its files have left the table since it was planned";
};

}  // namespace

Json rewrite_for_task(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  const std::vector<PendingGroup> pending = pending_groups(step, INT32_MAX);
  HeadFiles head = head_files_of(pending, table, context.resources);
  const FittedSettings fitted(step, table, head, context.resources);
  StepResult unreported;  // The process that commits skips the same stale groups, and reports them.
  const std::vector<VerifiedGroup> verified = rewrite_groups(
      split_groups(live_groups(pending, head, fitted.settings, unreported), fitted.settings).groups, head,
      fitted.settings, context.resources.events);
  Json handed = Json::array();
  for (const VerifiedGroup& group : verified) handed.push_back(group_to_json(group, table));
  for (const VerifiedGroup& group : verified) group.files->keep_all();
  return handed;
}

StepResult run_compact(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  return CompactionRun(step, context).run(table);
}

}  // namespace icekeel::maintain
