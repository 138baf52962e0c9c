#pragma once

// Rewriting one group of data files.

#include <functional>
#include <optional>
#include <vector>

#include "maintain/compact/head_files.h"
#include "maintain/compact/rewrite/proved_group.h"
#include "maintain/step.h"
#include "rows/copy/parquet_source.h"

namespace icekeel::maintain {

/// What all the groups of a step share.
struct RewriteSettings {
  /// With the step's codec among its properties.
  table::Table table;
  /// The table's columns and, in version 3, its lineage.
  rows::ParquetLayout layout;
  policy::CompactOptions options;
  policy::Thresholds thresholds;
  /// For `sort` and `zorder`.
  SortOrder order;
  Workers& workers;
  /// For each thread.
  std::int64_t memory_bytes = 0;
  /// The table is upserted, so each row stays under its partition spec.
  bool keeps_specs = false;
  /// What the sorts that run at once may spill between them. Nothing if it cannot be told.
  std::optional<std::int64_t> scratch_bytes;

  const Schema& schema() const { return layout.schema; }
  /// The spec under which the rows of this file are written.
  const PartitionSpec& spec_for(const table::PlacedFile& input) const;
  bool has_lineage() const { return table.metadata.format_version > 2; }
};

/// Throws if the step's codec or sort order does not fit the table.
RewriteSettings settings_of(const plan::Step& step, table::Table table, const Resources& resources);

/// Readers have half of the memory. So a very wide table is read on fewer threads; and if even one reader
/// needs more than that, its writer has less.
struct FittedSettings {
  FittedSettings(const plan::Step& step, const table::Table& table, const HeadFiles& head,
                 const Resources& all);

  std::int64_t reader_bytes;
  Workers fewer;
  RewriteSettings settings;
};

struct RewriteInputs {
  std::vector<table::ScanTask> tasks;
  rows::FileTraits traits;
  /// By task: the rows that any delete removes.
  std::vector<Positions> dead;
  /// The rewrite stopped at a file whose key is not that of `traits`, before it wrote any row of that file.
  bool has_other_key = false;
  /// Told of each input as it is opened, with its real size; from any thread, and perhaps more than once.
  std::function<void(const ContentFile& file, std::int64_t size_bytes)> note_opened;
};

/// Reads the deletes through `head`, which the tasks are of. If it throws, `inputs` still has its tasks.
ProvedGroup rewrite_and_prove(RewriteInputs& inputs, HeadFiles& head, const RewriteSettings& settings,
                              const Events& events);

// Its parts.

/// A row group that was copied, as it was read from its input.
struct CopiedGroup {
  /// Of its first row, counted through all the outputs.
  std::int64_t first_number = 0;
  std::int64_t rows = 0;
  std::vector<Hash128> chunks;
  /// In order, since it must line up with the chunks.
  rows::RowDigest lineage;
};

struct RewrittenFile {
  table::PlacedFile placed;
  /// By row group.
  std::map<int, CopiedGroup> copied;
};

/// A row that was seen on its way: where it was read, and how many had gone to the outputs before it.
struct SampledRow {
  std::size_t input = 0;
  std::int64_t position = 0;
  std::int64_t number = 0;
};

struct Rewritten {
  std::vector<RewrittenFile> files;
  /// Of the live input rows that were decoded, before any writer saw them.
  rows::RowDigest decoded;
  std::int64_t copied_bytes = 0;
  /// Where each row was meant to go, if they kept their order; and where the last of each batch did.
  std::optional<RowOrder> order;
  std::vector<SampledRow> waypoints;
};

/// Bin-packs files of one partition whose rows stay in it, copying the row groups that allow it. Nothing,
/// with nothing written, if an input cannot be cut small enough by its row groups.
std::optional<Rewritten> splice_files(const RewriteInputs& inputs, const RewriteSettings& settings,
                                      table::NewFiles& files);

/// Decodes every row, sorts them if asked, and writes each in the partition that the output spec gives it.
Rewritten stream_files(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files);

/// Reads the outputs back from the store. Throws unless they hold exactly the inputs' live rows, as many as
/// the manifests allow, within the partition and statistics that their entries claim, and each where the
/// order, if there is one, says.
void prove_rewrite(const RewriteInputs& inputs, const Rewritten& rewritten, const RewriteSettings& settings);

/// The size at which to start a new file: the target, or a little more if that saves a small last file.
std::int64_t output_limit_bytes(const RewriteInputs& inputs, const policy::Thresholds& thresholds);

}  // namespace icekeel::maintain
