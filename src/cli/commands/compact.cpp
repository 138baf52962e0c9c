#include "cli/run_plan.h"
#include "policy/compact_settings.h"

namespace icekeel::cli {
namespace {

constexpr std::int64_t default_max_commits = 10;

/// Thresholds that Spark's procedure has options for, and so have flags of their own.
struct ThresholdFlag {
  const char* name;
  const char* value_name;
  const char* help;
  std::string value;
};

struct CompactFlags {
  RepairFlags repair;
  std::string strategy;
  /// The options that need no further parsing or checks.
  policy::CompactOptions options;
  bool no_copy = false;
  std::optional<std::int64_t> copy_bytes;
  bool partial_progress = false;
  std::optional<std::int64_t> max_commits;
  std::optional<std::int64_t> settled_for_ms;
  std::vector<ThresholdFlag> thresholds = {
      {"target-file-size", "SIZE",
       "The size of output files. Default: the table's write.target-file-size-bytes, or 512MiB"},
      {"min-input-files", "N", "Rewrite a group of at least this many files. Default: 5"},
      {"max-file-group-size", "SIZE", "The most data to rewrite as one file group. Default: 100GiB"},
      {"delete-file-threshold", "N", "Rewrite any file that this many delete files apply to"},
      {"delete-ratio-threshold", "SHARE",
       "Rewrite any file with this share of its rows deleted. Default: 0.3"}};
};

policy::CompactOptions compact_options(const CompactFlags& flags) {
  if (flags.no_copy && flags.copy_bytes)
    throw Error(ErrorKind::usage, "--no-copy and --copy-threshold contradict each other",
                "Give one of them.");
  if (flags.max_commits && !flags.partial_progress) {
    throw Error(ErrorKind::usage, "--max-commits needs --partial-progress",
                "Without it, a table's rewrite is one commit.");
  }
  policy::CompactOptions options = flags.options;
  const auto strategy = flags.strategy.empty()
                            ? std::nullopt
                            : std::optional(policy::parse_strategy(flags.strategy, "--strategy"));
  policy::Ordering ordering = policy::choose_ordering(strategy, options.sort_order, "--sort-order");
  options.strategy = ordering.strategy;
  options.sort_order = std::move(ordering.sort_order);
  if (!options.compression.empty()) policy::check_compression(options.compression, "--compression");
  if (flags.no_copy || flags.copy_bytes) options.copy_bytes = flags.copy_bytes;
  if (flags.partial_progress) options.max_commits = flags.max_commits.value_or(default_max_commits);
  return options;
}

void run_compact_command(const CompactFlags& flags, Session& session) {
  policy::AnalysisOptions options = flags.repair.analysis.options(session.now_ms());
  options.compact = compact_options(flags);
  options.has_strategy = !flags.strategy.empty() || !flags.options.sort_order.empty();
  for (const ThresholdFlag& flag : flags.thresholds) {
    if (flag.value.empty()) continue;
    policy::check_threshold_overrides({{flag.name, flag.value}}, fmt::format("--{}", flag.name));
    options.threshold_overrides[flag.name] = flag.value;
  }
  run_single_repair(session, policy::Action::compact, flags.repair, std::move(options), flags.settled_for_ms);
}

Runner declare_compact(Flags& flags) {
  auto compact = std::make_shared<CompactFlags>();
  compact->repair.declare(flags);
  flags.text("--strategy", "NAME", compact->strategy,
             "binpack, sort, zorder or layout. Default: the table's layout or order, or else binpack");
  flags.text("--sort-order", "ORDER", compact->options.sort_order,
             "As in ORDER BY; for zorder, columns. Default: the table's own order");
  flags.text("--where", "CONDITION", compact->options.where,
             "Rewrite only files that might hold a matching row. Their other rows are kept");
  for (ThresholdFlag& flag : compact->thresholds)
    flags.text(fmt::format("--{}", flag.name), flag.value_name, flag.value, flag.help);
  flags.toggle("--rewrite-all", compact->options.rewrites_all, "Rewrite every file, whatever its size");
  flags.text("--compression", "CODEC", compact->options.compression,
             "zstd, snappy, gzip, brotli, lz4 or uncompressed. Default: the table's");
  flags.toggle("--no-copy", compact->no_copy,
               "Re-encode every row, instead of copying large row groups that have no deletes");
  flags.size(
      "--copy-threshold", compact->copy_bytes,
      "Copy row groups of at least this size without decoding, if they have no deletes. Default: 8MiB");
  flags.toggle("--partial-progress", compact->partial_progress,
               "Commit as file groups finish, so that a failure or a conflict loses only some of them");
  flags.count("--max-commits", 1, compact->max_commits,
              "With --partial-progress: the most commits to make. Default: 10");
  flags.age("--settled-for", compact->settled_for_ms,
            "Skip partitions that were written to within this time");
  return [compact](Session& session) { run_compact_command(*compact, session); };
}

}  // namespace

Command compact_command() {
  return {"compact", "Rewrite data files to the target size, with their deletes applied",
          "  icekeel compact db.events\n"
          "  icekeel compact db.events --where \"day = '2026-01-31'\" --target-file-size 256MiB\n"
          "  icekeel compact db.events --strategy sort --sort-order 'country, ts DESC'\n"
          "  icekeel compact db.events --strategy zorder --sort-order lat,lon --partial-progress",
          declare_compact};
}

}  // namespace icekeel::cli
