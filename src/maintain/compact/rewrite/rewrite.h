#pragma once

// Rewriting one group of data files.

#include <functional>
#include <optional>
#include <vector>

#include "maintain/compact/head_files.h"
#include "maintain/compact/rewrite/proved_group.h"
#include "maintain/step.h"
#include "rows/copy/parquet_source.h"
#include "rows/sort/sort_keys.h"

namespace icekeel::maintain {

/// The settings that all the file groups of a step share.
struct RewriteSettings {
  /// The table, with the step's codec set in its properties.
  table::Table table;
  /// The table's columns and, in version 3, the row lineage columns.
  rows::ParquetLayout layout;
  policy::CompactOptions options;
  policy::Thresholds thresholds;
  /// Empty for `binpack`. For `layout`, the order within each leaf of `cuts`.
  SortOrder order;
  std::vector<table::Cut> cuts;
  Workers& workers;
  /// The memory limit of each thread.
  std::int64_t memory_bytes = 0;
  /// The table is upserted, so each row stays under its partition spec.
  bool keeps_specs = false;
  /// The disk space that concurrent sorts may spill to, in total. Absent if unknown.
  std::optional<std::int64_t> scratch_bytes;

  const Schema& schema() const { return layout.schema; }
  /// The spec under which the rows of this file are written.
  const PartitionSpec& spec_for(const table::PlacedFile& input) const;
  bool has_lineage() const { return table.metadata.format_version > 2; }
};

/// Throws if the step's codec or sort order does not fit the table.
RewriteSettings settings_of(const plan::Step& step, table::Table table, const Resources& resources);

/// Rewrite settings whose thread count fits the memory limit. Readers get half of the memory, so a very wide
/// table is read on fewer threads. If even one reader needs more than half, its writer gets less.
struct FittedSettings {
  FittedSettings(const plan::Step& step, const table::Table& table, const HeadFiles& head,
                 const Resources& all);

  std::int64_t reader_bytes;
  Workers fewer;
  RewriteSettings settings;
};

/// The data files of one group, and their deleted rows.
struct RewriteInputs {
  std::vector<table::ScanTask> tasks;
  rows::FileTraits traits;
  /// For each task, the rows that any delete removes.
  std::vector<Positions> dead;
  /// The rewrite stopped at a file whose encryption key differs from that in `traits`, before writing any row
  /// of that file.
  bool has_other_key = false;
  /// Called with each input's real size as it is opened; from any thread, and perhaps more than once.
  std::function<void(const ContentFile& file, std::int64_t size_bytes)> note_opened;

  std::int64_t stored_bytes() const;
};

/// `head` is where the tasks came from, and supplies their deletes. If this throws, `inputs` still has its
/// tasks.
VerifiedGroup rewrite_and_verify(RewriteInputs& inputs, HeadFiles& head, const RewriteSettings& settings,
                                 const Events& events);

// The stages of `rewrite_and_verify`.

/// A row group that was copied, as it was read from its input.
struct CopiedGroup {
  /// The number of its first row, counted across all the outputs.
  std::int64_t first_number = 0;
  std::int64_t rows = 0;
  std::vector<Hash128> chunks;
  /// An order-sensitive digest of the row lineage, which must line up with the copied chunks.
  rows::RowDigest lineage;
};

/// An output file, and the row groups that were copied into it.
struct RewrittenFile {
  table::PlacedFile placed;
  /// Keyed by row group number.
  std::map<int, CopiedGroup> copied;
};

/// A row that was sampled during the rewrite: its input and position, and its row number in the outputs.
struct SampledRow {
  std::size_t input = 0;
  std::int64_t position = 0;
  std::int64_t number = 0;
};

/// The outputs of a group's rewrite, and the evidence needed to verify them.
struct Rewritten {
  std::vector<RewrittenFile> files;
  /// The digest of the live input rows that were decoded, computed before any writer saw them.
  rows::RowDigest decoded;
  std::int64_t copied_bytes = 0;
  /// The planned output order, if the rows kept their order; and where the last row of each batch really
  /// went.
  std::optional<RowOrder> order;
  std::vector<SampledRow> sampled_rows;
};

/// Bin-packs files of one partition whose rows stay in that partition, copying row groups where possible.
/// Returns nothing, and writes nothing, if an input's row groups are too large to split on.
std::optional<Rewritten> splice_files(const RewriteInputs& inputs, const RewriteSettings& settings,
                                      table::NewFiles& files);

/// Sorts files of one partition whose rows stay in that partition, on every thread.
Rewritten sort_files(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files);

/// Decodes every row, sorts them if asked, and writes each in the partition that the output spec gives it.
Rewritten stream_files(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files);

/// Reads the outputs back from the store. Throws unless they hold exactly the inputs' live rows; the row
/// count agrees with the manifests; the rows fit the partition and statistics of their entries; and each row
/// is where `order`, if set, puts it.
void verify_rewrite(const RewriteInputs& inputs, const Rewritten& rewritten, const RewriteSettings& settings);

/// The keys of the step's order, after those of `first`. Null if there is nothing to sort by.
rows::KeyMaker sort_key_maker(SortOrder first, const RewriteInputs& inputs, const RewriteSettings& settings);

/// The number of rows before the end of each file, for rows that are sorted by the leaves of `settings.cuts`.
std::vector<std::int64_t> file_ends(std::span<const std::int64_t> rows_by_leaf, const RewriteInputs& inputs,
                                    const RewriteSettings& settings);

/// Calls `visit(batch, position of its last row)` with the live rows of part of an input, until it returns
/// false. Throws if a rewrite would lose a column of the file, or if the file has not the rows that its entry
/// counts.
void scan_input(const RewriteInputs& inputs, std::size_t input, rows::FilePart part,
                const rows::Selection& selection, const RewriteSettings& settings,
                const std::function<bool(const rows::Batch&, std::int64_t)>& visit);

/// The size at which to start a new file: the target, or a little more if that saves a small last file.
std::int64_t output_limit_bytes(const RewriteInputs& inputs, const policy::Thresholds& thresholds);

}  // namespace icekeel::maintain
