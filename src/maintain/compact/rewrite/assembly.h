#pragma once

// Row groups are encoded on many threads, and assembled into files on one.

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "maintain/compact/rewrite/rewrite.h"
#include "rows/copy/parquet_assembler.h"
#include "rows/write/encode/row_group_encoder.h"

namespace icekeel::maintain {

/// An encoded row group, with its part of a manifest entry.
struct MeasuredRowGroup {
  rows::EncodedRowGroup encoded;
  ContentFile statistics;
};

/// The size of a row group that fits both a file and a thread's memory.
std::int64_t max_row_group_bytes(const RewriteInputs& inputs, const RewriteSettings& settings);

/// The size of the units of work for inputs of `total_bytes`. A whole number of them fills a file, and,
/// unless that would make row groups small, every thread gets as many.
std::int64_t unit_bytes(std::int64_t total_bytes, const RewriteInputs& inputs,
                        const RewriteSettings& settings);

using BatchVisitor = std::function<void(const rows::Batch&)>;

/// How large the row groups of a unit of work are.
struct RowGroupSize {
  std::int64_t max_bytes = 0;
  /// The stored size of the unit's inputs, and their rows.
  std::int64_t input_bytes = 0;
  std::int64_t rows = 0;
};

/// Encodes the batches that `produce` passes on, which have the fields of `schema`. A batch without rows ends
/// the row group.
void encode_row_groups(const Schema& schema, RowGroupSize size, const RewriteSettings& settings,
                       const std::function<void(const BatchVisitor&)>& produce,
                       const std::function<void(MeasuredRowGroup)>& consume);

/// The output files of a group whose rows stay in their partition. The constructor's arguments must outlive
/// it.
class Assembly {
 public:
  /// If there are `file_ends`, files end there, and a row group must end there too.
  Assembly(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files,
           std::span<const std::int64_t> file_ends = {});

  void add(const MeasuredRowGroup& group);
  /// `added` has the columns that follow the copied ones. `copied` gets the hashes of those.
  void add_copy(const rows::ParquetSource& source, int row_group, std::span<const int> columns,
                std::span<const pages::Chunk> added, ContentFile statistics, CopiedGroup copied);

  std::vector<RewrittenFile> finish();

 private:
  void make_room(std::int64_t bytes);
  void close();

  const RewriteSettings& settings_;
  const table::PlacedFile& first_;
  table::NewFiles& files_;
  std::int64_t limit_bytes_;
  std::int64_t forecast_files_;
  std::span<const std::int64_t> file_ends_;
  std::int64_t rows_ = 0;
  std::vector<RewrittenFile> finished_;

  // The file being written.
  std::optional<rows::ParquetAssembler> assembler_;
  std::string location_;
  /// One for each row group.
  std::vector<ContentFile> parts_;
  std::map<int, CopiedGroup> copied_;
};

}  // namespace icekeel::maintain
