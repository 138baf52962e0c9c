#pragma once

// Tries layouts of each kind on the model.

#include "layout/forecast/simulate.h"

namespace icekeel::layout {

/// A layout, and what each query of the model would read under it.
struct Trial {
  table::Layout layout;
  /// Set if the table's partitioning is replaced. With no fields, the table has none afterwards.
  std::optional<PartitionSpec> spec;
  FileSet files;
  /// For a layout that was fitted to the queries, each is judged on one that was fitted without it.
  std::vector<Reading> readings;
  double cost = 0;
};

Trial judge(const Model& model, table::Layout layout, FileSet files);

/// Each returns the trials worth showing, cheapest first; perhaps none.
std::vector<Trial> try_sorts(const Model& model, Workers& workers);
std::vector<Trial> try_zorders(const Model& model, const PartitionSpec& spec, Workers& workers);
std::vector<Trial> try_trees(const Model& model, const PartitionSpec& spec, Workers& workers);
std::vector<Trial> try_partitionings(const Model& model, const PartitionSpec& spec, Workers& workers);

/// `base` with bloom filters on each column where they would repay their size. Nothing if there is none.
std::optional<Trial> try_bloom_filters(const Model& model, const Trial& base);

}  // namespace icekeel::layout
