#include "verify/check/check.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/json/json.h"
#include "format/history.h"
#include "maintain/storage/removal/quarantine.h"
#include "table/manifests.h"
#include "verify/check/manifest_check.h"

namespace icekeel::verify {
namespace {

bool any_harms_reads(const std::vector<Problem>& problems) {
  return std::ranges::any_of(problems, harms_reads, &Problem::kind);
}

/// The result is indexed by snapshot.
std::vector<ProblemScope> scopes_of(const TableMetadata& table) {
  std::vector<ProblemScope> scopes(table.snapshots.size(), ProblemScope::past);
  for (const auto& [name, ref] : table.refs) {
    for (const Snapshot* snapshot : ancestors(table, table.find_snapshot(ref.snapshot_id))) {
      scopes[table.position_of(*snapshot)] = ProblemScope::history;
      if (!ref.is_branch || snapshot->summary.contains(repair_summary_key)) break;
    }
  }
  if (const Snapshot* head = table.current_snapshot())
    scopes[table.position_of(*head)] = ProblemScope::current;
  return scopes;
}

class Checker {
 public:
  Checker(const table::Table& table, bool is_deep, const Resources& resources)
      : table_(table),
        metadata_(table.metadata),
        resources_(resources),
        scopes_(scopes_of(metadata_)),
        report_{.name = table.name, .is_deep = is_deep, .table = table} {}

  CheckReport run() && {
    read_lists();
    check_manifests();
    check_refs();
    check_statistics();
    for (const Snapshot* snapshot : ancestors(metadata_, metadata_.current_snapshot())) {
      if (!is_intact(*snapshot)) continue;
      report_.last_intact_snapshot_id = snapshot->id;
      break;
    }
    if (const Snapshot* head = metadata_.current_snapshot()) {
      for (const std::uint32_t manifest : list_of(*head).manifests)
        report_.data_files += checked_[manifest].data.files;
    }
    std::ranges::stable_sort(report_.problems, {},
                             [](const Problem& problem) { return std::pair(problem.scope, problem.kind); });
    return std::move(report_);
  }

 private:
  struct List {
    std::vector<std::uint32_t> manifests;
    bool is_readable = true;
  };
  const List& list_of(const Snapshot& snapshot) const { return lists_[metadata_.position_of(snapshot)]; }

  /// A file that many manifests name is reported once, in its nearest scope.
  void add(Problem problem, ProblemScope scope) {
    problem.scope = scope;
    const auto [known, is_new] =
        reported_.try_emplace({problem.kind, problem.file, problem.offset}, report_.problems.size());
    if (is_new) return report_.problems.push_back(std::move(problem));
    if (scope < report_.problems[known->second].scope) report_.problems[known->second] = std::move(problem);
  }

  void read_lists() {
    using Read = std::pair<std::vector<ManifestFile>, std::optional<Problem>>;
    std::unordered_map<std::string, std::uint32_t> numbers;
    const auto read = [&](std::size_t i) -> Read {
      const Snapshot& snapshot = metadata_.snapshots[i];
      try {
        return {table::read_manifests(table_, snapshot, Summaries::skip), std::nullopt};
      } catch (const Error& error) {
        if (!shows_damage(error)) throw;
        return {{},
                Problem{.kind = ProblemKind::broken_manifest_list,
                        .file = error.file(),
                        .message = error.what(),
                        .rows = snapshot.summary_count("total-records")}};
      }
    };
    table::request_workers(table_, resources_.workers)
        .map_in_order(metadata_.snapshots.size(), read, [&](std::size_t i, Read found) {
          List& list = lists_.emplace_back(List{.is_readable = !found.second});
          if (found.second) add(*std::move(found.second), scopes_[i]);
          for (ManifestFile& manifest : found.first) {
            const auto [known, is_new] = numbers.try_emplace(manifest.path, manifests_.size());
            list.manifests.push_back(known->second);
            if (is_new) manifests_.emplace_back(manifest, scopes_[i]);
            if (scopes_[i] < manifests_[known->second].second)
              manifests_[known->second] = {manifest, scopes_[i]};
          }
        });
    report_.manifests = std::ssize(manifests_);
  }

  void check_manifests() {
    ManifestChecker checker(table_, report_.is_deep, resources_);
    const io::ReadAhead ahead =
        table::read_ahead(table_, std::vector<ManifestFile>(std::from_range, std::views::keys(manifests_)));
    // A shallow check is bound by the store's latency, one manifest after another.
    const bool has_small_manifests =
        std::ranges::all_of(std::views::keys(manifests_),
                            [](const ManifestFile& manifest) { return manifest.length < 256 * kib; });
    (!report_.is_deep && has_small_manifests ? table::request_workers(table_, resources_.workers)
                                             : resources_.workers)
        .map_in_order(
            manifests_.size(), [&](std::size_t i) { return checker.check(manifests_[i].first); },
            [&](std::size_t i, CheckedManifest checked) {
              for (const Problem& problem : checked.problems) add(problem, manifests_[i].second);
              checked_.push_back(std::move(checked));
              resources_.events.progress("Checking manifests", i + 1, manifests_.size());
            });
  }

  void check_refs() {
    for (const auto& [name, ref] : metadata_.refs) {
      const Snapshot* head = metadata_.find_snapshot(ref.snapshot_id);
      if (head == nullptr) {
        report_.problems.push_back(
            {.kind = ProblemKind::broken_ref,
             .file = table_.metadata_location,
             .message = fmt::format("'{}' is at snapshot {}, which the table lacks", name, ref.snapshot_id),
             .scope = ProblemScope::history});
        continue;
      }
      report_duplicates(*head);
      if (ref.is_branch) check_summary(*head);
    }
  }

  /// Returns each duplicate once for every extra occurrence.
  std::vector<Hash128> repeats_in(const Snapshot& snapshot) const {
    std::vector<Hash128> all;
    for (const std::uint32_t manifest : list_of(snapshot).manifests)
      all.append_range(checked_[manifest].identities);
    std::ranges::sort(all);
    std::vector<Hash128> repeats;
    for (std::size_t i = 1; i < all.size(); ++i) {
      if (all[i] == all[i - 1]) repeats.push_back(all[i]);
    }
    return repeats;
  }

  void report_duplicates(const Snapshot& snapshot) {
    const std::vector<Hash128> repeats = repeats_in(snapshot);
    const auto report = [&](const ManifestEntry& entry) {
      const ContentFile& file = entry.file;
      const auto identity = identity_of(file);
      if (!entry.origin.is_live() || !identity) return;
      const auto times = std::ssize(std::ranges::equal_range(repeats, *identity)) + 1;
      if (times == 1) return;
      const bool is_data = file.content == FileContent::data;
      add({.kind = is_data ? ProblemKind::duplicate_file : ProblemKind::duplicate_vector,
           .file = is_data ? file.path : *file.referenced_data_file,
           .message = is_data ? fmt::format("it is in the snapshot {} times", times)
                              : fmt::format("it has {} deletion vectors", times),
           .is_deletes = !is_data,
           .rows = file.record_count >= 0 ? std::optional(file.record_count) : std::nullopt},
          scopes_[metadata_.position_of(snapshot)]);
    };
    for (const std::uint32_t number : list_of(snapshot).manifests) {
      if (repeats.empty() || !checked_[number].is_readable) continue;
      const ManifestFile& manifest = manifests_[number].first;
      table::for_each_stored_entry(table_, manifest, table::spec_of(table_, manifest), Details::skip, report);
    }
  }

  void check_summary(const Snapshot& snapshot) {
    if (!list_of(snapshot).is_readable) return;
    std::map<std::string_view, std::int64_t> totals = {{"total-data-files", 0}, {"total-delete-files", 0}};
    std::optional<std::int64_t> records = 0;
    for (const std::uint32_t number : list_of(snapshot).manifests) {
      const CheckedManifest& manifest = checked_[number];
      if (!manifest.is_readable) return;
      totals["total-data-files"] += manifest.data.files;
      totals["total-delete-files"] += manifest.delete_files;
      if (manifest.has_uncounted_rows) records.reset();
      if (records) records = std::min(*records + manifest.data.records, limits::magnitude);
    }
    if (records) totals["total-records"] = *records;
    for (const auto& [key, count] : totals) {
      const auto claim = find_property(snapshot.summary, key);
      if (!claim || snapshot.summary_count(key) == count) continue;
      add({.kind = ProblemKind::wrong_summary,
           .file = snapshot.manifest_list,
           .message = fmt::format("the summary of snapshot {} gives {} as {}, and its manifests hold {}",
                                  *metadata_.id_text(snapshot.id), key, *claim, count)},
          scopes_[metadata_.position_of(snapshot)]);
    }
  }

  void check_statistics() {
    for (const auto* files : {&metadata_.statistics, &metadata_.partition_statistics}) {
      for (const StatisticsFile& file : *files) {
        if (in_file("statistics file", file.path, [&] { return table_.store->stat(file.path); })) continue;
        const Snapshot* snapshot = metadata_.find_snapshot(file.snapshot_id);
        add({ProblemKind::missing_statistics_file, file.path, "it does not exist"},
            snapshot == nullptr ? ProblemScope::past : scopes_[metadata_.position_of(*snapshot)]);
      }
    }
  }

  bool is_intact(const Snapshot& snapshot) const {
    const auto is_harmed = [&](std::uint32_t manifest) {
      return any_harms_reads(checked_[manifest].problems);
    };
    const List& list = list_of(snapshot);
    return list.is_readable && std::ranges::none_of(list.manifests, is_harmed) &&
           repeats_in(snapshot).empty();
  }

  const table::Table& table_;
  const TableMetadata& metadata_;
  const Resources& resources_;
  std::vector<ProblemScope> scopes_;
  CheckReport report_;

  std::vector<List> lists_;
  std::vector<std::pair<ManifestFile, ProblemScope>> manifests_;
  std::vector<CheckedManifest> checked_;
  std::map<std::tuple<ProblemKind, std::string, std::optional<std::int64_t>>, std::size_t> reported_;
};

void weigh(CheckReport& report) {
  std::optional<maintain::QuarantineRestorer> quarantine;
  for (const Problem& problem : report.problems) {
    if (!harms_reads(problem.kind) || problem.scope == ProblemScope::past) continue;
    if (!quarantine) quarantine.emplace(*report.table, table::read_records(*report.table).records);
    report.files_in_quarantine += quarantine->holds(problem.file) ? 1 : 0;
    if (problem.scope != ProblemScope::current) continue;
    auto& sum = problem.is_deletes ? report.deletes_at_stake : report.rows_at_stake;
    sum =
        sum && problem.rows ? std::optional(std::min(*sum + *problem.rows, limits::magnitude)) : std::nullopt;
  }
}

}  // namespace

CheckReport check_table(const table::Table& table, bool is_deep, const Resources& resources) {
  CheckReport report = Checker(table, is_deep, resources).run();
  weigh(report);
  return report;
}

Json to_json(const CheckReport& report) {
  Json problems = Json::array();
  for (const Problem& problem : report.problems) {
    problems.push_back({{"kind", to_string(problem.kind)},
                        {"scope", to_string(problem.scope)},
                        {"file", problem.file},
                        {"message", problem.message},
                        {"rows", or_null(problem.is_deletes ? std::nullopt : problem.rows)},
                        {"deletes", or_null(problem.is_deletes ? problem.rows : std::nullopt)}});
  }
  const auto& table = report.table;
  const auto id_json = [&](std::optional<std::int64_t> id) { return or_null(table->metadata.id_text(id)); };
  return {{"catalog", or_null(report.name.catalog)},
          {"table", report.name.text},
          {"status", report.passes() ? "intact" : "damaged"},
          {"deep", report.is_deep},
          {"loads", report.loads},
          {"newest_intact_metadata", table ? Json(table->metadata_location) : Json()},
          {"snapshot_id", table ? id_json(table->metadata.current_snapshot_id) : Json()},
          {"last_intact_snapshot_id", table ? id_json(report.last_intact_snapshot_id) : Json()},
          {"rows_at_stake", or_null(report.rows_at_stake)},
          {"deletes_at_stake", or_null(report.deletes_at_stake)},
          {"files_in_quarantine", report.files_in_quarantine},
          {"problems", std::move(problems)},
          {"notes", report.notes}};
}

}  // namespace icekeel::verify
