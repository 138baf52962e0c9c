#pragma once

// A sample of a table's partitions, files and rows. Its size does not depend on the table's.

#include "analysis/table_analysis.h"
#include "rows/read/stored_file.h"

namespace icekeel::layout {

/// A partition, and its rows in the sample.
struct SampledPartition {
  /// The index in `ManifestStats::partitions`.
  std::uint32_t index = 0;
  /// How many partitions like it the table has; 1 if every partition is in the sample.
  double weight = 1;
  double bytes = 0;
  double rows = 0;
  std::uint32_t first_row = 0;
  std::uint32_t end_row = 0;
};

/// A data file as it is now.
struct SampledFile {
  /// The index in `TableSample::partitions`.
  std::size_t partition = 0;
  /// How many files like it the table has.
  double weight = 1;
  std::int64_t bytes = 0;
  rows::RowGroupBounds whole;
  /// Empty if it has just one.
  std::vector<rows::RowGroupBounds> row_groups;
  bool predates_layout = false;
};

struct TableSample {
  std::vector<SampledPartition> partitions;
  std::vector<SampledFile> files;
  /// By column and then by row. A partition's rows are together, in the order in which they arrived. Deleted
  /// rows are among them, and long strings are cut short.
  std::vector<std::vector<Value>> values;
  /// The table's target; or more, if the sample could not tell that many files apart.
  double file_bytes = 0;
  /// By field id, in the files of the sample.
  std::map<int, double> column_bytes;
};

/// Reads the manifests, and `columns` of the sample. The partitions and files that `filters` touch are the
/// most likely to be in it. The table must have rows.
TableSample sample_table(const analysis::TableAnalysis& analysis, std::span<const Column> columns,
                         std::span<const Predicate> filters, const Resources& resources);

}  // namespace icekeel::layout
