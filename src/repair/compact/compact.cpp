#include "repair/compact/compact.h"

#include <algorithm>
#include <atomic>
#include <expected>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "base/interrupt.h"
#include "edit/definition.h"
#include "format/metadata_columns.h"
#include "health/census/digest.h"
#include "repair/compact/commit_groups.h"
#include "repair/compact/rewrite.h"
#include "rows/read/dead_rows.h"

namespace icekeel {
namespace {

using Group = std::vector<ScanTask>;

/// Its id is the table's only if it is the table's order; zero says that files are in no known one.
SortOrder order_of(const CompactOptions& options, const TableMetadata& metadata) {
  if (options.strategy == Strategy::binpack) return {};
  const SortOrder* own = metadata.find_sort_order(metadata.default_sort_order_id);
  if (options.sort_order.empty()) {
    if (options.strategy == Strategy::sort && own != nullptr && !own->fields.empty()) return *own;
    throw Error(ErrorKind::usage, "there is nothing to sort by",
                "Give --sort-order, or set one with `icekeel alter --sort-by`.");
  }
  SortOrder order = with_context("--sort-order", [&] {
    return bind_sort_terms(parse_sort_terms(options.sort_order), metadata.current_schema());
  });
  const auto is_plain = [](const SortField& field) {
    return field.transform.kind == TransformKind::identity && !field.descending;
  };
  if (options.strategy == Strategy::zorder && !std::ranges::all_of(order.fields, is_plain)) {
    throw Error(ErrorKind::usage, "--sort-order: a Z-order takes plain columns", "Name them as: x, y.");
  }
  const bool is_own = options.strategy == Strategy::sort && own != nullptr &&
                      describe(*own, metadata.current_schema()) == describe(order, metadata.current_schema());
  order.id = is_own ? own->id : 0;
  return order;
}

RewriteSettings settings_of(const Step& step, Table table, const RowResources& resources) {
  Properties& properties = table.metadata.properties;
  if (!step.compact.compression.empty()) {
    const ParquetCodec codec =
        with_context("--compression", [&] { return parse_parquet_codec(step.compact.compression); });
    if (codec != parquet_settings(table.metadata, FileContent::data).codec)
      properties.erase("write.parquet.compression-level");
    properties["write.parquet.compression-codec"] = step.compact.compression;
  }
  Schema schema = table.metadata.current_schema();
  if (table.metadata.format_version > 2) schema.fields.append_range(lineage_columns());
  ParquetLayout layout(schema, parquet_settings(table.metadata, FileContent::data));
  SortOrder order = order_of(step.compact, table.metadata);
  return {std::move(table),
          std::move(layout),
          step.compact,
          step.thresholds,
          std::move(order),
          resources.workers,
          resources.memory_bytes / 4 * 3 / resources.workers.threads()};
}

/// The step's groups whose files are all still live. Those under old specs become one, as in Spark, since
/// their rows may share new partitions.
std::vector<Group> live_groups(const Step& step, const HeadFiles& head, int current_spec_id,
                               StepResult& result) {
  std::unordered_multimap<PathHash, const ScanTask*> by_hash;
  for (const ScanTask& task : head.wanted) by_hash.emplace(hash_path(task.data.file.path), &task);
  std::vector<Group> groups;
  Group moving;
  for (const StepPartition& partition : step.partitions) {
    for (const std::vector<PathHash>& hashes : partition.file_groups) {
      Group group;
      for (const PathHash hash : hashes) {
        const auto [first, last] = by_hash.equal_range(hash);
        const auto found = std::find_if(first, last, [&](const auto& entry) {
          return entry.second->data.spec_id == partition.spec_id &&
                 entry.second->data.file.partition == partition.key;
        });
        if (found != last) group.push_back(*by_hash.extract(found).mapped());
      }
      if (group.size() != hashes.size()) {
        result.notes.push_back(
            fmt::format("Skipped a group of {}: {} of them left the table since it was planned.",
                        counted(std::ssize(hashes), "file"), hashes.size() - group.size()));
      } else if (partition.spec_id != current_spec_id) {
        moving.append_range(group);
      } else if (!group.empty()) {
        groups.push_back(std::move(group));
      }
    }
  }
  if (!moving.empty()) groups.push_back(std::move(moving));
  // Oldest first, so that rows that arrived in order stay in it.
  for (Group& group : groups)
    std::ranges::stable_sort(group, {}, [](const ScanTask& task) { return task.data.sequence_number; });
  return groups;
}

/// Small groups spend their time waiting for a remote store, so more of them are worked on than there are
/// cores.
int threads_for(const std::vector<Group>& groups, const Table& table, const RowResources& resources) {
  constexpr std::int64_t most_threads = 32;
  // Each group fetches its own files together, so groups of many files need little help.
  constexpr std::int64_t enough_files = 512;
  constexpr std::int64_t memory_per_stored_byte = 16;
  if (!table.store->is_remote(table.metadata.location)) return 0;
  std::int64_t largest = mib;
  std::int64_t files = 1;
  for (const Group& group : groups) {
    files += std::ssize(group);
    std::int64_t bytes = 0;
    for (const ScanTask& task : group) bytes += task.data.file.size_bytes;
    largest = std::max(largest, bytes);
  }
  return static_cast<int>(std::min({resources.memory_bytes / 2 / memory_per_stored_byte / largest,
                                    divide_up(enough_files * std::ssize(groups), files), most_threads}));
}

Rewritten rewrite(const RewriteInputs& inputs, const RewriteSettings& settings, const Events& events,
                  std::unique_ptr<NewFiles>& files) {
  files = std::make_unique<NewFiles>(settings.table);
  if (settings.options.strategy == Strategy::binpack &&
      inputs.tasks.front().data.spec_id == settings.table.metadata.default_spec_id) {
    try {
      if (auto spliced = splice_files(inputs, settings, *files)) return *std::move(spliced);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) throw;
      events.trace(fmt::format("decoding instead: {}", error.what()));
      files = std::make_unique<NewFiles>(settings.table);
    }
  }
  return stream_files(inputs, settings, *files);
}

ProvedGroup rewrite_and_prove(Group group, HeadFiles& head, const RewriteSettings& settings,
                              const Events& events) {
  check_interrupt();
  const Table& table = settings.table;
  std::mutex mutex;
  std::unordered_set<std::string> wrongly_sized;
  const auto note_size = [&](const ContentFile& file, std::int64_t size_bytes) {
    const std::scoped_lock lock(mutex);
    if (size_bytes == file.size_bytes || !wrongly_sized.insert(file.path).second) return;
    events.warn(fmt::format("{} has {} bytes, and its manifest entry says {}", file.path, size_bytes,
                            file.size_bytes));
  };
  RewriteInputs inputs{.tasks = std::move(group), .note_size = note_size};
  inputs.dead = find_dead_rows(table, head.reader, inputs.tasks, settings.workers, settings.memory_bytes);
  ProvedGroup proved;
  const Rewritten rewritten = rewrite(inputs, settings, events, proved.files);
  prove_rewrite(inputs, rewritten, settings);
  for (const RewrittenFile& file : rewritten.files) {
    // With the planning snapshot's number, an equality delete that arrives meanwhile applies to the new file
    // too.
    PlacedFile& output = proved.outputs.emplace_back(file.placed);
    if (table.metadata.format_version > 1)
      output.sequence_number = table.metadata.current_snapshot()->sequence_number;
    proved.rows += output.file.record_count;
  }
  proved.inputs = std::move(inputs.tasks);
  proved.decoded = rewritten.decoded;
  proved.copied_bytes = rewritten.copied_bytes;
  return proved;
}

/// Takes groups as they are finished, and commits every so many.
class Progress {
 public:
  Progress(const Table& table, HeadFiles& head, const RepairContext& context, StepResult& result)
      : table_(table),
        head_(head),
        context_(context),
        result_(result),
        read_deletes_(head.needed_by_others.size()) {}

  void add(ProvedGroup group, std::size_t per_commit) {
    waiting_.push_back(std::move(group));
    if (waiting_.size() >= per_commit) commit();
  }

  void fail(const Error& error) {
    met_archived_ = met_archived_ || error.kind() == ErrorKind::archived;
    if (error.kind() == ErrorKind::archived)
      return result_.notes.push_back(fmt::format("Skipped a group: {}.", error.what()));
    if (result_.status == StepStatus::unknown || result_.status == StepStatus::failed)
      return result_.notes.push_back(fmt::format("Also: {}.", error.what()));
    result_.status = StepStatus::failed;
    result_.reason = error.what();
    result_.failure = error;
  }

  void commit() {
    if (waiting_.empty() || is_in_doubt()) return waiting_.clear();
    try {
      for (const ProvedGroup& group :
           commit_groups(table_, head_, std::exchange(waiting_, {}), context_, result_))
        count(group);
    } catch (const Error& error) {
      fail(error);
    }
    is_in_doubt_ = result_.status == StepStatus::unknown;
  }

  /// After a commit of unknown outcome, nothing more is tried.
  bool is_in_doubt() const { return is_in_doubt_; }

  bool met_archived() const { return met_archived_; }

  void finish() {
    commit();
    for (std::uint32_t index = 0; index < read_deletes_.size(); ++index) {
      const ContentFile& file = head_.delete_file(index).file;
      if (read_deletes_[index])
        result_.actual.bytes_read += file.content_size_bytes.value_or(file.size_bytes);
    }
    result_.details["proof"] = {{"rows", rows_},
                                {"decoded_rows", decoded_.rows},
                                {"digest", to_hex(decoded_)},
                                {"copied_bytes", copied_bytes_}};
    if (result_.actual.data_files->removed == 0) return;
    result_.notes.push_back(fmt::format("Proved: the new files hold the same {}.", counted(rows_, "row")));
  }

 private:
  void count(const ProvedGroup& group) {
    result_.actual.data_files->removed += std::ssize(group.inputs);
    result_.actual.data_files->added += std::ssize(group.outputs);
    for (const ScanTask& input : group.inputs) {
      result_.actual.bytes_read += input.data.file.size_bytes;
      mark_deletes(input.deletes, read_deletes_);
    }
    rows_ += group.rows;
    decoded_ += group.decoded;
    copied_bytes_ += group.copied_bytes;
  }

  const Table& table_;
  HeadFiles& head_;
  const RepairContext& context_;
  StepResult& result_;
  std::vector<ProvedGroup> waiting_;
  std::atomic<bool> is_in_doubt_ = false;
  bool met_archived_ = false;
  std::vector<bool> read_deletes_;
  std::int64_t rows_ = 0;
  RowDigest decoded_;
  std::int64_t copied_bytes_ = 0;
};

std::unordered_set<PathHash> files_of(const Step& step) {
  std::unordered_set<PathHash> hashes;
  for (const StepPartition& partition : step.partitions) {
    for (const std::vector<PathHash>& group : partition.file_groups) hashes.insert_range(group);
  }
  return hashes;
}

}  // namespace

StepResult run_sabotaged_compact(const Step& step, const Table& table, const RepairContext& context,
                                 std::function<Batch(const Batch&)> sabotage) {
  RewriteSettings settings = settings_of(step, table, context.resources);
  settings.sabotage = std::move(sabotage);
  const Events& events = context.resources.events;
  const std::unordered_set<PathHash> planned = files_of(step);
  HeadFiles head(table, table.metadata.current_snapshot(), context.resources,
                 [&](const ScanTask& task) { return planned.contains(hash_path(task.data.file.path)); });
  StepResult result{
      .actual = {.data_files = {{head.data_files}}, .delete_files = {{head.reader.planner.delete_files()}}}};
  std::vector<Group> groups = live_groups(step, head, table.metadata.default_spec_id, result);

  const std::int64_t max_commits = std::max<std::int64_t>(step.compact.max_commits, 1);
  // The first commit after an upgrade gives rows the ids that a later commit's outputs would lack.
  const bool awaits_row_ids =
      settings.has_lineage() &&
      std::ranges::any_of(head.wanted, [](const ScanTask& task) { return !task.data.file.first_row_id; });
  const std::size_t per_commit = divide_up(std::ssize(groups), awaits_row_ids ? 1 : max_commits);
  Progress progress(table, head, context, result);
  std::int64_t unstarted = 0;
  using Outcome = std::expected<std::optional<ProvedGroup>, Error>;
  Workers more(threads_for(groups, table, context.resources));
  (more.threads() > settings.workers.threads() ? more : settings.workers)
      .map_in_order(
          groups.size(),
          [&](std::size_t i) -> Outcome {
            if (context.is_out_of_time() || progress.is_in_doubt()) return std::nullopt;
            try {
              return rewrite_and_prove(std::move(groups[i]), head, settings, events);
            } catch (const std::exception&) {
              if (max_commits == 1 && current_error().kind() != ErrorKind::archived) throw;
              return std::unexpected(current_error());
            }
          },
          [&](std::size_t i, Outcome outcome) {
            events.progress("compacting", i + 1, groups.size());
            if (!outcome) return progress.fail(outcome.error());
            if (*outcome) return progress.add(**std::move(outcome), per_commit);
            ++unstarted;
          });
  progress.finish();

  if (unstarted > 0)
    result.notes.push_back(
        fmt::format("{} not started; run it again to go on.", counted(unstarted, "group")));
  if (result.status == StepStatus::done && result.snapshot_ids.empty()) {
    result.status = StepStatus::skipped;
    result.reason = unstarted > 0             ? "the time ran out"
                    : progress.met_archived() ? "its files are archived"
                                              : "its files have left the table since it was planned";
  }
  return result;
}

StepResult run_compact(const Step& step, const Table& table, const RepairContext& context) {
  return run_sabotaged_compact(step, table, context, {});
}

}  // namespace icekeel
