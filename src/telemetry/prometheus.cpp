#include "telemetry/prometheus.h"

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "base/text.h"

namespace icekeel::telemetry {
namespace {

/// If only maintenance commits remain, the rows changed before the oldest of them. Without any sample, an
/// alert on a stale table would clear.
std::optional<std::int64_t> changed_no_later_than(const diagnosis::CommitsSection& commits) {
  const auto oldest = std::ranges::find_if(commits.timeline, &analysis::Commit::is_ancestor);
  return commits.last_changed_ms || oldest == commits.timeline.end() ? commits.last_changed_ms
                                                                     : oldest->timestamp_ms;
}

using Sample = std::optional<double>;

std::string label(std::string_view name, const std::string& value) {
  const std::string text = printable(without_secrets(value));
  return fmt::format("{}=\"{}\"", name, replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""));
}

std::string table_labels(const std::string& catalog, const std::string& table) {
  return label("catalog", catalog) + "," + label("table", table);
}

Sample whole(std::optional<std::int64_t> value) {
  return value.transform([](std::int64_t known) { return static_cast<double>(known); });
}

Sample in_seconds(std::optional<std::int64_t> ms) {
  return ms.transform([](std::int64_t known) { return static_cast<double>(known) / second_ms; });
}

class Exposition {
 public:
  /// Starts a metric. A name that ends in "_total" makes it a counter. Its HELP and TYPE lines are written
  /// with its first sample.
  void start(std::string_view name, std::string_view help) {
    name_ = fmt::format("icekeel_{}", name);
    heading_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                           name.ends_with("_total") ? "counter" : "gauge");
  }
  void add(std::string_view labels, Sample value) {
    if (!value) return;
    text_ += std::exchange(heading_, {});
    text_ += labels.empty() ? fmt::format("{} {}\n", name_, *value)
                            : fmt::format("{}{{{}}} {}\n", name_, labels, *value);
  }
  std::string take() { return std::move(text_); }

 private:
  std::string name_;
  std::string heading_;
  std::string text_;
};

/// A table that could be read.
struct Reading {
  const WatchedTable& table;
  const TableMetrics& metrics;
  const diagnosis::Diagnosis& diagnosis;
  const diagnosis::Inventory& inventory;
  std::int64_t now_ms;

  Sample since(std::optional<std::int64_t> ms) const {
    return in_seconds(
        ms.transform([&](std::int64_t then) { return std::max<std::int64_t>(now_ms - then, 0); }));
  }
  Sample orphans(std::int64_t table::Tally::* figure) const {
    return table.storage_scan && table.storage_scan->orphans ? whole(*table.storage_scan->orphans.*figure)
                                                             : Sample();
  }
};

struct Gauge {
  std::string_view name;
  std::string_view help;
  Sample (*read)(const Reading&);
};

// clang-format off
constexpr auto table_gauges = std::to_array<Gauge>({
  {"format_version", "The table's Iceberg format version.",
   [](const Reading& r) { return whole(r.diagnosis.format_version); }},
  {"data_files", "Live data files.", [](const Reading& r) { return whole(r.inventory.data.files); }},
  {"data_bytes", "Total size of the live data files.", [](const Reading& r) { return whole(r.inventory.data.bytes); }},
  {"records", "Rows stored, deleted ones included.",
   [](const Reading& r) { return whole(r.inventory.data.records); }},
  {"partitions", "Partitions with a live data file.",
   [](const Reading& r) { return whole(r.inventory.partitions); }},
  {"snapshots", "Snapshots kept.", [](const Reading& r) { return whole(r.inventory.snapshots); }},
  {"manifests", "Manifests of the current snapshot.",
   [](const Reading& r) { return whole(r.inventory.manifests); }},
  {"metadata_bytes", "Size of the current metadata file and the current snapshot's manifests.", [](const Reading& r) {
     return whole(r.diagnosis.manifests.metadata_bytes + r.diagnosis.manifests.bytes); }},
  {"small_files", "Data files that are small enough to compact.",
   [](const Reading& r) { return whole(r.inventory.small_files); }},
  {"files_under_target_ratio", "The share of data files that are under the table's target size.",
   [](const Reading& r) { return ratio(r.metrics.files_under_target, r.inventory.data.files); }},
  {"partition_skew_ratio", "The coefficient of variation of the partitions' rows.",
   [](const Reading& r) { return r.diagnosis.partitions.skew_cv; }},
  {"delete_files", "Live delete files and deletion vectors.",
   [](const Reading& r) { return whole(r.inventory.deletes.files()); }},
  {"delete_ratio", "Delete records over stored rows.",
   [](const Reading& r) { return r.diagnosis.deletes.records_per_row; }},
  {"freshness_seconds", "Time since a writer last changed the table's rows. Maintenance commits do not count.",
   [](const Reading& r) { return r.since(changed_no_later_than(r.diagnosis.commits)); }},
  {"freshness_objective_seconds", "The policy's freshness objective for the table.",
   [](const Reading& r) { return in_seconds(r.table.maintenance.freshness_ms); }},
  {"rewrite_backlog_bytes", "Bytes that the table's pending rewrites would read, whatever the policy allows.",
   [](const Reading& r) { return whole(r.metrics.backlog.bytes); }},
  {"rewrite_backlog_files", "How many fewer files and manifests the pending rewrites would leave.",
   [](const Reading& r) { return whole(r.metrics.backlog.files_saved); }},
  {"reclaimable_bytes", "Bytes that snapshot expiry would free under the table's retention.", [](const Reading& r) {
     const auto& expiry = r.diagnosis.storage.expiry;
     return expiry ? whole(expiry->freed.transform(&plan::Freed::bytes)) : Sample(); }},
  {"quarantined_bytes", "Size of the files that icekeel removed and has not yet purged.",
   [](const Reading& r) { return whole(r.metrics.quarantined_bytes); }},
  {"deletion_overdue_seconds", "How long the deletion of a snapshot or a quarantined file is overdue.",
   [](const Reading& r) { return r.since(r.metrics.deletion_due_ms.value_or(r.now_ms)); }},
  {"orphan_files", "Orphan files found by the last storage scan.",
   [](const Reading& r) { return r.orphans(&table::Tally::files); }},
  {"orphan_bytes", "Total size of the orphan files found by the last storage scan.", [](const Reading& r) { return r.orphans(&table::Tally::bytes); }},
  {"scan_plan_seconds", "How long icekeel last took to plan a full scan. It sees only icekeel's own calls.",
   [](const Reading& r) { return r.table.storage_scan ? r.table.storage_scan->scan_plan_seconds : Sample(); }},
  {"replication_lag_snapshots", "Snapshots of its source that this replica lacks.",
   [](const Reading& r) { return r.table.lag ? whole(r.table.lag->snapshots) : Sample(); }},
  {"replication_lag_seconds", "Age of the oldest source snapshot that this replica lacks.",
   [](const Reading& r) { return r.table.lag ? in_seconds(r.table.lag->age_ms) : Sample(); }},
});
// clang-format on

using LabelledTables = std::vector<std::pair<std::string, const WatchedTable*>>;

void expose_cursors(Exposition& out, const LabelledTables& tables, std::int64_t now_ms) {
  const auto add_each = [&](const auto& read) {
    for (const auto& [labels, table] : tables) {
      for (const table::Cursor& cursor : table->metrics->diagnosis.cursors) {
        if (cursor.problem.empty()) out.add(labels + "," + label("cursor", cursor.name), read(cursor));
      }
    }
  };
  out.start("table_cursor_lag_commits",
            "Commits that may have changed rows, and that the cursor has not read.");
  add_each([](const table::Cursor& cursor) { return whole(cursor.unread_commits); });
  out.start("table_cursor_lag_seconds", "Age of the oldest commit that the cursor has not read.");
  add_each([&](const table::Cursor& cursor) {
    return in_seconds(std::max<std::int64_t>(now_ms - cursor.unread_since_ms.value_or(now_ms), 0));
  });
}

void expose_tables(Exposition& out, const Exposed& exposed) {
  LabelledTables all;
  for (const WatchedTable& table : exposed.fleet.tables)
    all.emplace_back(table_labels(catalog_label(table.source.name), table.source.name.text), &table);
  out.start("table_up", "Whether the last refresh could read the table. If not, it has no other gauge.");
  for (const auto& [labels, table] : all) out.add(labels, table->metrics ? 1 : 0);
  out.start(
      "table_errors_total",
      "Refreshes that were denied (access) or failed otherwise (read). It sees only icekeel's own calls.");
  for (const auto& [labels, table] : all) {
    out.add(labels + R"(,kind="access")", whole(table->access_errors));
    out.add(labels + R"(,kind="read")", whole(table->read_errors));
  }
  std::erase_if(all, [](const auto& entry) { return !entry.second->metrics; });
  for (const Gauge& gauge : table_gauges) {
    out.start(fmt::format("table_{}", gauge.name), gauge.help);
    for (const auto& [labels, table] : all) {
      const diagnosis::Diagnosis& diagnosis = table->metrics->diagnosis;
      out.add(labels, gauge.read({*table, *table->metrics, diagnosis, diagnosis.inventory, exposed.now_ms}));
    }
  }
  expose_cursors(out, all, exposed.now_ms);
  out.start("table_findings", "Findings of this kind and severity. `icekeel explain` describes each.");
  for (const auto& [labels, table] : all) {
    std::map<std::string, int> counts;
    for (const diagnosis::Finding& finding : table->metrics->diagnosis.findings)
      ++counts[fmt::format(R"({},finding="{}",severity="{}")", labels, finding.id,
                           to_string(finding.severity))];
    for (const auto& [more_labels, count] : counts) out.add(more_labels, count);
  }
  out.start("table_repair_failures",
            "Rounds of repairs that have failed in a row. It sees only icekeel's own calls.");
  for (const auto& [labels, table] : all) {
    const auto found = exposed.repair_failures.find(table->source.name);
    if (found != exposed.repair_failures.end()) out.add(labels, found->second);
  }
}

void expose_counters(Exposition& out, const std::map<CounterKey, CounterValue>& counters) {
  for (const std::string_view kind : {"commit", "schema_change", "repair"}) {
    for (const bool is_time : {false, true}) {
      out.start(fmt::format("{}{}_total", kind, is_time ? "_seconds" : "s"),
                fmt::format("The {} of this process's {}s, by outcome. It sees only icekeel's own calls.",
                            is_time ? "duration" : "number", replace_all(kind, "_", " ")));
      for (const auto& [key, entry] : counters) {
        if (key.kind != kind) continue;
        out.add(fmt::format("{}{},{}", table_labels(key.catalog, key.table),
                            key.action.empty() ? "" : "," + label("action", key.action),
                            label("outcome", key.outcome)),
                is_time ? entry.seconds : whole(entry.count));
      }
    }
  }
}

void expose_savings(Exposition& out, const Json& savings) {
  constexpr auto gauges = std::to_array<std::pair<const char*, std::string_view>>(
      {{"files_removed",
        "How many fewer files and manifests compactions have left, by the catalog's receipts."},
       {"bytes_freed", "Bytes deleted from storage, purges included, by the catalog's receipts."},
       {"bytes_waiting", "Bytes in quarantine, by the catalog's receipts."},
       {"requests_saved_per_month",
        "Requests that those compactions save, if each table is scanned once a day."},
       {"usd_saved_per_month", "What those requests and bytes would cost, at the prices of --price."}});
  for (const auto& [key, help] : gauges) {
    out.start(fmt::format("receipts_{}", key), help);
    if (savings.contains(key)) out.add("", savings.at(key).get<double>());
  }
}

}  // namespace

std::string to_prometheus(const Exposed& exposed) {
  const FleetState& fleet = exposed.fleet;
  Exposition out;
  out.start("refreshes_total", "Passes over the tables. One fails if they cannot be listed.");
  out.add(R"(outcome="done")", whole(fleet.refreshes));
  out.add(R"(outcome="failed")", whole(fleet.failed_refreshes));
  out.start("surveys_total", "Times that a refresh read a table's manifests, or their cache.");
  out.add("", whole(fleet.analyses));
  out.start("last_refresh_timestamp_seconds", "When the last successful refresh ended.");
  out.add("", in_seconds(fleet.refreshed_ms.value_or(0)));
  out.start("last_refresh_duration_seconds", "How long the last successful refresh took.");
  out.add("", fleet.refresh_seconds);
  expose_tables(out, exposed);
  expose_counters(out, exposed.counters);
  expose_savings(out, exposed.savings);
  return out.take();
}

}  // namespace icekeel::telemetry
