#pragma once

// The sample and the queries with every value replaced by its rank, so that the search compares only
// integers, and skew does no harm.

#include <array>

#include "layout/binding.h"
#include "layout/forecast/sample.h"

namespace icekeel::layout {

/// The columns that queries filter on most. Filters on others prune only partitions.
constexpr std::size_t max_columns = 12;

/// 2i + 1 for the value i of a column's dictionary, and 2i for any between that and the one before.
using Code = std::int32_t;
constexpr Code null_code = -1;

/// A column's bounds in some rows. By default there are no rows.
struct CodeRange {
  Code low = INT32_MAX;
  Code high = null_code;
  bool has_null = false;

  void add(Code from, Code to) {
    has_null |= from == null_code;
    low = from == null_code ? low : std::min(low, from);
    high = std::max(high, to);
  }
};
using Box = std::array<CodeRange, max_columns>;

/// One column of the sample.
struct CodedColumn {
  Column column;
  /// Otherwise it can be pruned only by bloom filters.
  bool has_bounds = false;
  /// Queries ask for its latest values, so new rows will lie past any cut on it.
  bool is_recent = false;
  std::optional<std::size_t> bound_length;
  /// The values of the sample and of the queries, in order, and truncated as bounds are.
  std::vector<Value> dictionary;
  /// By row.
  std::vector<Code> codes;
  /// By dictionary entry: the last code before the sample's next value. A row of the sample stands for the
  /// rows up to there, or else a query for a value between two of the sample's would seem to read nothing.
  std::vector<Code> reach;
  std::int64_t distinct_values = 0;
  /// The share of the rows that a look-up of one value finds.
  double density = 0;

  int id() const { return column.field->id; }
  Code code_of(const Value& value) const;
};

/// A filter on codes.
struct Condition {
  /// `in` stands for every test of values.
  Test test = Test::always;
  std::vector<Condition> terms;
  std::size_t column = 0;
  /// Sorted, and inclusive at both ends.
  std::vector<std::pair<Code, Code>> intervals;

  bool might_match(const Box& box) const;
};

/// One scan of the workload.
struct Query {
  Condition condition;
  /// By sampled partition: whether the partition's values let the query read it.
  std::vector<bool> touches;
  /// The columns that it looks values up in, each with the number of values.
  std::vector<std::pair<std::size_t, std::size_t>> look_ups;
  /// The share of a file's bytes that its columns take.
  double projection = 1;
  std::string shape;
};

/// A file or a row group.
struct Block {
  Box box;
  double rows = 0;
  double bytes = 0;
};

/// A data file, real or forecast.
struct FileModel {
  Block whole;
  /// Empty if it has just one.
  std::vector<Block> row_groups;
  /// How many like it the table has.
  double weight = 1;
  /// How many files of the target size it stands for.
  double files = 1;
  /// A bit for each column with a bloom filter.
  std::uint32_t bloom_columns = 0;
};

/// A table's files by sampled partition. Under another partitioning there is one list, which every query
/// reads.
struct FileSet {
  std::vector<std::vector<FileModel>> by_partition;
  bool is_repartitioned = false;
};

/// All that the forecasts need. The analysis must outlive it.
struct Model {
  std::vector<CodedColumn> columns;
  std::vector<SampledPartition> partitions;
  std::vector<Query> queries;
  FileSet current;
  /// As in `TableSample`.
  double file_bytes = 0;
  double target_file_bytes = 0;
  double row_group_bytes = 0;
  double bloom_filter_bytes = 0;

  std::size_t rows() const { return columns.front().codes.size(); }
  /// The column must be in the model.
  std::size_t index_of(int field_id) const;
};

/// `columns` are the field ids to model: at least one, and at most `max_columns`. Nothing if no row could be
/// read.
std::optional<Model> make_model(const analysis::TableAnalysis& analysis, std::span<const TableScan> scans,
                                std::span<const int> columns, const Resources& resources);

}  // namespace icekeel::layout
