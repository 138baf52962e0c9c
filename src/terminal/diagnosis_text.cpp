#include "terminal/diagnosis_text.h"

#include <algorithm>
#include <ranges>

#include "base/calendar.h"
#include "base/text.h"

namespace icekeel::terminal {
namespace {

constexpr int bar_width = 24;

std::string bytes_or_unknown(std::optional<std::int64_t> bytes) {
  return bytes ? format_bytes(*bytes) : "unknown";
}

std::string decimal(std::optional<double> number) {
  if (!number) return "-";
  return *number < 100 ? fmt::format("{:.1f}", *number) : format_count(to_whole(*number));
}

class DiagnosisText {
 public:
  DiagnosisText(Page& page, const diagnosis::Diagnosis& diagnosis, const DiagnosisLayout& layout)
      : page_(page), diagnosis_(diagnosis), layout_(layout) {}

  void render() {
    inventory();
    if (diagnosis_.inventory.data.files > 0) {
      file_sizes();
      partitions();
    }
    if (!diagnosis_.commits.timeline.empty()) commits();
    if (diagnosis_.deletes.all.files() > 0) deletes();
    manifests();
    if (diagnosis_.inventory.snapshots > 0) storage();
  }

 private:
  auto first_rows(const auto& rows) const {
    return rows | std::views::take(std::min(layout_.top, rows.size()));
  }

  std::string with_age(std::int64_t epoch_ms) const {
    const std::int64_t age_ms = layout_.now_ms - epoch_ms;
    if (age_ms < hour_ms) return format_minute(epoch_ms);
    return fmt::format("{}, {} ago", format_minute(epoch_ms),
                       format_duration(age_ms - (age_ms % (age_ms < day_ms ? hour_ms : day_ms))));
  }

  void inventory() {
    const diagnosis::Inventory& inventory = diagnosis_.inventory;
    page_.heading("Inventory");
    page_.fact("Data",
               fmt::format("{}, {}, {} stored", counted(inventory.data.files, "file"),
                           format_bytes(inventory.data.bytes), counted(inventory.data.records, "record")));
    if (inventory.files_without_row_count > 0)
      page_.fact("Uncounted", counted(inventory.files_without_row_count, "file") + " with no record count");
    if (inventory.mean_file_bytes) {
      page_.fact(
          "File size",
          fmt::format("smallest {}, mean {}, largest {}; {} under {}",
                      format_bytes(*inventory.smallest_file_bytes), format_bytes(*inventory.mean_file_bytes),
                      format_bytes(*inventory.largest_file_bytes), format_count(inventory.small_files),
                      format_bytes(diagnosis_.thresholds.small_file_bytes)));
    }
    page_.fact("Layout", fmt::format("{}, {}, {}, {}", counted(inventory.partitions, "partition"),
                                     counted(inventory.deletes.files(), "delete file"),
                                     counted(inventory.manifests, "manifest"),
                                     counted(inventory.snapshots, "snapshot")));
    if (const auto& clustering = diagnosis_.clustering) {
      page_.fact("Order", clustering->order);
      page_.fact("Depth", fmt::format("{} files overlap on average, and {} at most (1 is best)",
                                      decimal(clustering->mean_depth), format_count(clustering->max_depth)));
    }
    if (const auto changed_ms = diagnosis_.commits.last_changed_ms)
      page_.fact("Rows changed", with_age(*changed_ms));
  }

  void file_sizes() {
    page_.heading("File sizes",
                  {"target " + format_bytes(diagnosis_.thresholds.target_file_bytes), Tone::faint});
    std::int64_t most = 0;
    for (const diagnosis::SizeBucket& bucket : diagnosis_.file_sizes)
      most = std::max(most, bucket.data.files);
    std::vector<GridRow> rows;
    std::int64_t from_bytes = 0;
    for (const auto& [below_bytes, data] : diagnosis_.file_sizes) {
      const bool is_small = below_bytes && *below_bytes <= diagnosis_.thresholds.too_small_bytes();
      const Tone tone = data.files == 0 ? Tone::faint : Tone::plain;
      rows.push_back(
          {{below_bytes ? "< " + format_bytes(*below_bytes) : "≥ " + format_bytes(from_bytes), tone},
           {format_count(data.files), tone},
           {format_bytes(data.bytes), tone},
           {format_count(data.records), tone},
           {bar(data.files, most, bar_width), is_small ? Tone::medium : Tone::good}});
      from_bytes = below_bytes.value_or(0);
    }
    page_.grid({left("size"), right("files"), right("bytes"), right("records"), left("")}, rows);
  }

  void partitions() {
    const diagnosis::PartitionsSection& section = diagnosis_.partitions;
    page_.heading("Partitions", {describe(diagnosis_.specs.at(diagnosis_.default_spec_id)), Tone::faint});
    if (section.by_rows.size() > 1 && section.skew_cv) {
      page_.fact("Skew", fmt::format("{:.2f}; the hottest holds {} of the rows", *section.skew_cv,
                                     format_percent(*section.hot_share)));
    }
    if (section.repartition) page_.fact("Better spec", describe(section.repartition->spec));
    std::vector<GridRow> rows;
    for (const std::uint32_t position : first_rows(section.by_rows)) {
      const table::Tally& data = diagnosis_.partition_table[position].data;
      const std::int64_t most = diagnosis_.partition_table[section.by_rows.front()].data.records;
      rows.push_back({diagnosis_.partition_name(position),
                      format_count(data.files),
                      format_bytes(data.bytes),
                      format_count(data.records),
                      {bar(data.records, most, bar_width), Tone::accent}});
    }
    page_.grid({left("partition"), right("files"), right("bytes"), right("records"), left("")}, rows);
    page_.more(section.by_rows.size(), layout_.top);
    if (section.flagged.empty()) return;

    page_.heading("To compact", {"best gain first", Tone::faint});
    rows.clear();
    for (const plan::PartitionCompaction& part : first_rows(section.flagged)) {
      rows.push_back({diagnosis_.partition_name(part.partition), format_count(part.inputs.files),
                      format_count(part.outputs), format_count(part.deletes_removed),
                      format_bytes(part.inputs.bytes)});
    }
    page_.grid(
        {left("partition"), right("files"), right("become"), right("deletes applied"), right("rewrites")},
        rows);
    page_.more(section.flagged.size(), layout_.top);
  }

  /// Files added in each of some equal stretches of time.
  std::string timeline() const {
    const std::vector<analysis::Commit>& commits = diagnosis_.commits.timeline;
    const std::int64_t span_ms = commits.back().timestamp_ms - commits.front().timestamp_ms + 1;
    std::vector<std::int64_t> cells(std::min<std::size_t>(commits.size(), 48));
    for (const analysis::Commit& commit : commits) {
      const double share = *ratio(commit.timestamp_ms - commits.front().timestamp_ms, span_ms);
      const auto cell =
          std::min(static_cast<std::size_t>(share * static_cast<double>(cells.size())), cells.size() - 1);
      cells[cell] += commit.added.files + commit.added_delete_files;
    }
    return sparkline(cells);
  }

  void commits() {
    const diagnosis::CommitsSection& section = diagnosis_.commits;
    page_.heading("Commits", {fmt::format("{}, from {} to {}", format_count(std::ssize(section.timeline)),
                                          format_minute(section.timeline.front().timestamp_ms),
                                          format_minute(section.timeline.back().timestamp_ms)),
                              Tone::faint});
    if (section.timeline.size() >= 5) page_.fact("Files added", {timeline(), Tone::accent});
    std::vector<GridRow> rows;
    for (const analysis::WriterProfile& profile : first_rows(section.writers)) {
      const analysis::Cadence& cadence = profile.cadence;
      const std::string name =
          profile.writer.engine + (profile.writer.job.empty() ? "" : " " + profile.writer.job);
      rows.push_back({{name, profile.trickles ? Tone::medium : Tone::plain},
                      format_count(profile.commits),
                      cadence.median_interval_ms.transform(format_duration).value_or("-"),
                      decimal(cadence.files_per_commit),
                      cadence.bytes_per_file.transform(format_bytes).value_or("-"),
                      cadence.last_ms ? with_age(*cadence.last_ms) : "never"});
    }
    page_.grid({left("writer"), right("commits"), right("every"), right("files each"), right("file size"),
                left("last changed rows")},
               rows);
    page_.more(section.writers.size(), layout_.top);
  }

  void deletes() {
    const diagnosis::DeletesSection& section = diagnosis_.deletes;
    page_.heading("Deletes");
    std::vector<GridRow> rows;
    const auto add_kind = [&](const char* name, const table::Tally& all, const table::Tally& dangling) {
      if (all.files == 0) return;
      rows.push_back({name, format_count(all.files), format_bytes(all.bytes), format_count(all.records),
                      format_count(dangling.files)});
    };
    add_kind("position files", section.all.position, section.dangling.position);
    add_kind("deletion vectors", section.all.vectors, section.dangling.vectors);
    add_kind("equality files", section.all.equality, section.dangling.equality);
    page_.grid({left("kind"), right("count"), right("bytes"), right("records"), right("dangling")}, rows);
    if (section.files_per_data_file && section.records_per_row) {
      page_.fact("Ratio",
                 fmt::format("{:.2f} to each data file; their records are {} of the stored rows",
                             *section.files_per_data_file, format_percent(*section.records_per_row)));
    }
    page_.fact("Live rows", section.estimated_live_rows
                                ? format_count(*section.estimated_live_rows) + " (an estimate)"
                                : "unknown without reading the data");
    if (diagnosis_.partition_table.size() == 1) return;
    rows.clear();
    for (const std::uint32_t position : first_rows(section.worst_partitions)) {
      const analysis::PartitionStats& partition = diagnosis_.partition_table[position];
      rows.push_back({diagnosis_.partition_name(position), format_count(partition.deletes.files()),
                      format_count(partition.deletes.records()), format_count(partition.data.files),
                      format_count(partition.data.records)});
    }
    page_.grid({left("worst partitions"), right("delete files"), right("delete records"), right("data files"),
                right("stored rows")},
               rows);
    page_.more(section.worst_partitions.size(), layout_.top);
  }

  void manifests() {
    const diagnosis::ManifestsSection& section = diagnosis_.manifests;
    page_.heading("Manifests");
    if (section.mean_bytes) {
      page_.fact("Count",
                 fmt::format("{} for data and {} for deletes, with {} files each",
                             format_count(section.data_manifests), format_count(section.delete_manifests),
                             decimal(section.files_per_manifest)));
      page_.fact("Size",
                 fmt::format("{} in all; smallest {}, mean {}, largest {}", format_bytes(section.bytes),
                             format_bytes(*section.smallest_bytes), format_bytes(*section.mean_bytes),
                             format_bytes(*section.largest_bytes)));
    }
    if (section.manifests_per_partition && diagnosis_.inventory.partitions > 1) {
      page_.fact(
          "Clustering",
          fmt::format("a partition lies in {} manifests (1 is best); a manifest holds {} partitions",
                      decimal(section.manifests_per_partition), decimal(section.partitions_per_manifest)));
    }
    page_.fact("Metadata", fmt::format("{}; its log has {}, {}", format_bytes(section.metadata_bytes),
                                       counted(section.metadata_log_entries, "file"),
                                       format_bytes(section.metadata_log_bytes)));
    if (section.files_without_statistics > 0)
      page_.fact("No statistics", counted(section.files_without_statistics, "data file"));
  }

  void storage() {
    const diagnosis::StorageSection& section = diagnosis_.storage;
    page_.heading("Storage");
    page_.fact("Current", fmt::format("{} of data and deletes, {} of manifests",
                                      format_bytes(section.current_content.bytes),
                                      format_bytes(section.current_metadata.bytes)));
    page_.fact("Old snapshots", section.old ? fmt::format("{} of data and deletes, {} of manifests",
                                                          format_bytes(section.old->content.bytes),
                                                          format_bytes(section.old->metadata.bytes))
                                            : "unknown: part of the history cannot be read");
    if (const auto& waiting = section.quarantine; waiting && waiting->held.files > 0) {
      page_.fact("Quarantine",
                 fmt::format("{} in {}, purged from {}", format_bytes(waiting->held.bytes),
                             counted(waiting->held.files, "file"), format_minute(*waiting->due_ms)));
    }
    const policy::Retention& retention = section.retention;
    page_.fact("Retention",
               retention.forbidden.empty()
                   ? fmt::format("{} ({}), and at least {}", format_duration(retention.max_age_ms),
                                 retention.max_age_source, counted(retention.min_snapshots, "snapshot"))
                   : "nothing may expire: " + retention.forbidden);
    std::vector<GridRow> rows;
    for (const auto& [age_ms, snapshots, bytes] : section.expiry_by_age) {
      if (snapshots > 0)
        rows.push_back({age_ms == 0 ? "now" : format_duration(age_ms), format_count(snapshots),
                        bytes_or_unknown(bytes)});
    }
    page_.grid({left("expire older than"), right("snapshots"), right("frees")}, rows);
    rows.clear();
    for (const diagnosis::Pin& pin : first_rows(section.pins)) {
      rows.push_back({pin.type + " " + pin.name, bytes_or_unknown(pin.held_bytes),
                      bytes_or_unknown(pin.freed_if_dropped_bytes)});
    }
    page_.grid({left("pinned by"), right("holds"), right("dropping it frees")}, rows);
    page_.more(section.pins.size(), layout_.top);
  }

  Page& page_;
  const diagnosis::Diagnosis& diagnosis_;
  const DiagnosisLayout& layout_;
};

}  // namespace

void render_figures(Page& page, const diagnosis::Diagnosis& diagnosis, const DiagnosisLayout& layout) {
  DiagnosisText(page, diagnosis, layout).render();
}

void render_diagnosis(Page& page, const diagnosis::Diagnosis& diagnosis, const DiagnosisLayout& layout) {
  page.line({{diagnosis.name.text, Tone::strong},
             {fmt::format("  format version {}, {}", diagnosis.format_version,
                          diagnosis.snapshot_id ? fmt::format("snapshot {}", *diagnosis.snapshot_id)
                                                : "no snapshot yet"),
              Tone::faint}});
  render_figures(page, diagnosis, layout);
  render_findings(page, diagnosis);
}

}  // namespace icekeel::terminal
