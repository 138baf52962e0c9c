#pragma once

// What a table's queries read today, what they would under other layouts, and whether a rewrite pays. Nothing
// here holds a literal of a query, but for the cuts in a `table::Layout`.

#include "analysis/table_analysis.h"
#include "layout/workload.h"
#include "plan/costs.h"

namespace icekeel::layout {

/// What the average query reads.
struct ReadForecast {
  /// The bytes of the data files that a reader opens, and of the row groups that it reads, over the table's.
  double share_read = 0;
  double row_group_share_read = 0;
  double files_read = 0;
  double row_groups_read = 0;
  /// The number of data files in the table.
  std::int64_t files = 0;
  /// `row_group_share_read` for each of `Advice::shapes`.
  std::vector<double> by_shape;
};

/// A layout that the table could have.
struct Candidate {
  /// One of `table::LayoutKind`, or "partition".
  std::string kind;
  std::vector<std::string> columns;
  std::vector<std::string> bloom_filters;
  std::string description;
  table::Layout layout;
  /// For "partition".
  std::optional<PartitionSpec> spec;
  /// It is the layout that the table already has, as it would be with every file in place.
  bool is_stored = false;
  ReadForecast forecast;
  /// What the average query saves, in the columns that it reads.
  double saved_bytes = 0;
  double saved_usd = 0;
  /// When the bytes saved equal those that the rewrite reads and writes. Absent if nothing is saved; the days
  /// also if the log has no times.
  std::optional<std::int64_t> payback_queries;
  std::optional<double> payback_days;
  /// When the dollars saved equal `Advice::rewrite_usd`.
  std::optional<std::int64_t> usd_payback_queries;
};

/// The queries that filter on the same columns in the same way.
struct Shape {
  std::string description;
  /// Their share of the workload.
  double share = 0;
};

/// The files of one partition, as boxes over two columns. Each axis runs from 0 to 1, over the ranks of the
/// rows.
struct Picture {
  struct Axis {
    /// Empty if the queries filter on one column only. The files are then drawn one below another.
    std::string column;
    /// Values of the table's rows, at even steps.
    std::vector<std::string> ticks;
  };
  using Rectangle = std::array<double, 4>;

  std::array<Axis, 2> axes;
  std::string partition;
  /// The start and end on the first axis, and then on the second.
  std::vector<Rectangle> before;
  std::vector<Rectangle> after;
};

/// The advice for one table.
struct Advice {
  table::TableName table;
  std::optional<std::string> table_uuid;
  std::int64_t bytes = 0;
  /// Its scans are dropped.
  TableWorkload queries;
  /// How many of the judged queries have a term that cannot prune, for each reason.
  ReasonCounts ignored_terms;
  std::int64_t judged_scans = 0;
  std::map<int, double> filter_shares;
  /// The most frequent first.
  std::vector<Shape> shapes;
  std::optional<std::string> stored_layout;

  /// Absent if no query reads the table, or it has no rows.
  std::optional<ReadForecast> current;
  /// The cheapest first.
  std::vector<Candidate> candidates;
  /// An index into `candidates`. Absent if no rewrite pays.
  std::optional<std::size_t> recommended;
  /// Why that one, or why none.
  std::string reason;
  /// Requests, and storing the old files until they expire, at an object store's prices.
  double rewrite_usd = 0;
  std::vector<std::string> notes;
  /// Of the recommended layout, or else the cheapest.
  std::optional<Picture> picture;

  const Candidate* recommendation() const { return recommended ? &candidates[*recommended] : nullptr; }
};

/// What `advise_layout` may choose from, and its prices.
struct AdviceOptions {
  /// Values of `Candidate::kind`. Empty means all.
  std::set<std::string, std::less<>> kinds;
  plan::Prices prices;
};

/// Reads the manifests, and a bounded sample of the rows.
Advice advise_layout(const analysis::TableAnalysis& analysis, TableWorkload workload,
                     const AdviceOptions& options, const Resources& resources);

/// Whether the queries of that shape would read clearly more under the candidate.
bool gets_worse(const Advice& advice, const Candidate& candidate, std::size_t shape);

/// Without the picture, and without cuts.
Json to_json(const Advice& advice);

}  // namespace icekeel::layout
