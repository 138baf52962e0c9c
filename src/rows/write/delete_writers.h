#pragma once

// Delete files, ready for `commit_snapshot`. Each function refuses a format version that forbids its kind.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "format/deletes/positions.h"
#include "rows/batch.h"
#include "table/placed_file.h"
#include "table/write/new_files.h"

namespace icekeel::rows {

/// By the path of a data file, in the order that a position delete file needs.
using PositionsByPath = std::map<std::string, Positions>;

/// For version 2. `spec` and `partition` must be those of the data files, and there must be a position.
table::PlacedFile write_position_deletes(const table::Table& table, table::NewFiles& files,
                                         const PartitionSpec& spec, const PartitionKey& partition,
                                         const PositionsByPath& deletes);

/// Writes a position delete file to `output`, for any format version. The result has no path or partition.
ContentFile encode_position_deletes(const TableMetadata& table, std::unique_ptr<io::OutputFile> output,
                                    const PositionsByPath& deletes);

/// For versions 2 and 3. The batches have the columns of `keys`, whose primitive fields, at any depth of
/// structs, are the equality fields. There must be a row.
table::PlacedFile write_equality_deletes(const table::Table& table, table::NewFiles& files,
                                         const PartitionSpec& spec, const PartitionKey& partition,
                                         const Schema& keys, std::span<const Batch> batches);

/// Every deleted position of one data file. It must be complete, because a deletion vector replaces all
/// earlier position deletes.
struct DeletedRows {
  std::string data_file;
  int spec_id = 0;
  PartitionKey partition;
  Positions positions;
};

/// For version 3: one vector for each of `deletes`, in that order, all in one Puffin file.
std::vector<table::PlacedFile> write_deletion_vectors(const table::Table& table, table::NewFiles& files,
                                                      std::span<const DeletedRows> deletes);

}  // namespace icekeel::rows
