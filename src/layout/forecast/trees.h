#pragma once

// Builds the trees of range cuts: a Z-order's, and one that is fitted to the queries.

#include "layout/forecast/model.h"

namespace icekeel::layout {

/// What a tree is to be built from.
struct TreeShape {
  /// Indexes into `Model::columns`.
  std::vector<std::size_t> columns;
  /// The number of leaves to aim at, up to `table::max_leaves`.
  std::int64_t leaves = 1;
  /// The tree is to serve inside each partition. Otherwise it divides the table as a whole.
  bool is_per_partition = false;
};

/// Halves the ranks of each column in turn, which puts the leaves in the order of a Z-curve.
std::vector<table::Cut> zorder_cuts(const Model& model, const TreeShape& shape);

/// A Qd-tree (Yang et al., arXiv:2004.10898): each node takes the cut that lets these queries skip the most
/// rows.
std::vector<table::Cut> fit_cuts(const Model& model, const TreeShape& shape,
                                 std::span<const Query* const> queries);

}  // namespace icekeel::layout
