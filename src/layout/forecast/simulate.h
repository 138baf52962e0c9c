#pragma once

// The files that a layout would give, and what queries would read of them.

#include "layout/forecast/model.h"

namespace icekeel::layout {

/// What one query reads, or several together.
struct Reading {
  /// The size of the files that are opened, and of the row groups in them that are read.
  double file_bytes = 0;
  double row_group_bytes = 0;
  double files = 0;
  double row_groups = 0;

  Reading& operator+=(const Reading& other);
};

/// The layout's columns must be in the model. One with no columns gives the rows as they arrived, in files of
/// the target size.
FileSet simulate_layout(const Model& model, const table::Layout& layout);

/// The files if the table were partitioned by this column alone, and sorted by `layout`. A `void` transform
/// stands for no partitioning.
FileSet simulate_partitioning(const Model& model, std::size_t column, const Transform& transform,
                              const table::Layout& layout);

/// Gives every file bloom filters on these field ids.
FileSet with_bloom_filters(FileSet files, const Model& model, std::span<const int> columns);

Reading read_files(const Model& model, const FileSet& files, const Query& query);

/// What ranks layouts: the bytes read, and a price for opening each file.
double cost_of(const Reading& reading, const Model& model);

}  // namespace icekeel::layout
