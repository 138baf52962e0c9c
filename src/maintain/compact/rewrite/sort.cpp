// Each thread sorts its share of the inputs into runs. The runs are then cut at the same keys, and each range
// of keys is merged and encoded on its own.

#include <algorithm>
#include <atomic>
#include <ranges>

#include "base/ordered_stream.h"
#include "maintain/compact/rewrite/assembly.h"
#include "maintain/compact/rewrite/file_cutter.h"
#include "rows/sort/merge.h"
#include "rows/sort/sorter.h"

namespace icekeel::maintain {
namespace {

struct InputPart {
  std::size_t input = 0;
  rows::FilePart part;
};

/// Neighbouring parts of the inputs, in about equal shares: one for each thread, if there is enough to sort.
std::vector<std::vector<InputPart>> share_out(const RewriteInputs& inputs, int threads) {
  constexpr std::int64_t smallest_share = 2 * mib;
  constexpr std::int64_t parts_per_share = 8;
  const std::int64_t share_bytes = std::max(divide_up(inputs.stored_bytes() + 1, threads), smallest_share);
  std::vector<std::vector<InputPart>> shares(1);
  std::int64_t before = 0;
  for (std::size_t input = 0; input < inputs.tasks.size(); ++input) {
    const ContentFile& file = inputs.tasks[input].data.file;
    const bool is_split = file.format == "PARQUET" && threads > 1 && file.size_bytes > 4 * smallest_share;
    const int parts =
        is_split ? static_cast<int>(divide_up(file.size_bytes, share_bytes / parts_per_share)) : 1;
    for (int part = 0; part < parts; ++part) {
      if (before >= share_bytes * std::ssize(shares)) shares.emplace_back();
      shares.back().push_back({input, {part, parts}});
      before += file.size_bytes / parts;
    }
  }
  return shares;
}

struct SortedRows {
  std::vector<rows::SortedRun> runs;
  rows::RowDigest digest;
  /// Counted only if the layout has cuts.
  std::vector<std::int64_t> rows_by_leaf;
};

SortedRows form_runs(const RewriteInputs& inputs, const RewriteSettings& settings) {
  const std::vector<std::int64_t> no_rows(settings.cuts.size() + 1);
  const rows::KeyMaker keys_of = sort_key_maker({}, inputs, settings);
  const rows::Selection selection(settings.schema(), settings.schema().fields);
  const std::int64_t sorter_bytes = settings.memory_bytes / 3 * 2;
  const auto shares = share_out(inputs, settings.workers.threads());
  std::atomic<std::int64_t> held_bytes = 0;
  const auto sort_share = [&](std::size_t i) {
    std::vector<io::SizedFile> files;
    for (const auto [input, part] : shares[i])
      files.push_back({inputs.tasks[input].data.file.path, inputs.tasks[input].data.file.size_bytes});
    const io::ReadAhead ahead = settings.table.store->read_ahead(std::move(files));
    SortedRows sorted{.rows_by_leaf = no_rows};
    rows::Sorter sorter(sorter_bytes);
    for (const auto [input, part] : shares[i]) {
      scan_input(inputs, input, part, selection, settings, [&](const rows::Batch& batch, std::int64_t) {
        sorted.digest += rows::digest_rows(settings.schema().fields, batch);
        rows::ArrayPtr keys = keys_of(batch);
        if (!settings.cuts.empty()) rows::count_leaves(*keys, sorted.rows_by_leaf);
        sorter.add(batch, std::move(keys));
        return true;
      });
    }
    sorted.runs =
        sorter.take_runs(/*spills_last_run=*/(held_bytes += sorter.held_bytes()) > sorter_bytes / 2);
    return sorted;
  };
  SortedRows all{.rows_by_leaf = no_rows};
  settings.workers.map_in_order(shares.size(), sort_share, [&](std::size_t, SortedRows sorted) {
    all.digest += sorted.digest;
    all.runs.append_range(std::views::as_rvalue(sorted.runs));
    std::ranges::transform(all.rows_by_leaf, sorted.rows_by_leaf, all.rows_by_leaf.begin(), std::plus());
  });
  all.runs =
      rows::with_fewer_runs(std::move(all.runs), rows::Sorter(sorter_bytes).block_bytes(), settings.workers);
  return all;
}

}  // namespace

Rewritten sort_files(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files) {
  SortedRows sorted = form_runs(inputs, settings);
  std::vector<rows::SortedRun>& runs = sorted.runs;
  Rewritten result{.decoded = sorted.digest};
  const std::vector<std::int64_t> ends = file_ends(sorted.rows_by_leaf, inputs, settings);

  // A range is one row group, unless its rows turn out far larger than they were. But a range costs a block
  // of every run to start, and ends no closer than a block to where it should; so small row groups share a
  // range.
  constexpr std::int64_t smallest_range = 8 * mib;
  const std::int64_t unit = unit_bytes(inputs.stored_bytes(), inputs, settings);
  const std::int64_t most = max_row_group_bytes(inputs, settings);
  const std::int64_t row_group_bytes = most >= smallest_range || !ends.empty() ? most + (most / 2) : most;
  const std::int64_t range_bytes = most >= smallest_range ? unit : 4 * smallest_range;
  const auto borders =
      rows::choose_borders(runs, std::max<std::int64_t>(divide_up(inputs.stored_bytes(), range_bytes), 1));

  const std::int64_t ranges = std::ssize(borders) + 1;

  Assembly assembly(inputs, settings, files, ends);
  OrderedStream<MeasuredRowGroup> stream(settings.memory_bytes / 3, [&](const MeasuredRowGroup& group) {
    assembly.add(group);
    return true;
  });
  stream.run(settings.workers, ranges, [&](std::size_t range, const auto& emit) {
    encode_row_groups(
        settings.schema(), {row_group_bytes, inputs.stored_bytes() / ranges, result.decoded.rows / ranges},
        settings,
        [&](const BatchVisitor& write) {
          const std::vector<rows::RunPart> parts = rows::parts_in_range(runs, borders, range);
          FileCutter cutter(ends, std::ranges::fold_left(parts | std::views::transform(&rows::RunPart::first),
                                                         std::int64_t{0}, std::plus()));
          rows::merge_runs(parts,
                           [&](const rows::Batch& batch) { cutter.add(batch, write, [&] { write({}); }); });
        },
        [&](MeasuredRowGroup group) {
          const std::int64_t bytes = group.encoded.size_bytes();
          emit(std::move(group), bytes);
        });
  });
  // Giving gigabytes of spill files back takes the system a while, and so does syncing the last file.
  const auto finish = [&](std::size_t i) {
    if (i == 0) {
      result.files = assembly.finish();
    } else {
      runs[i - 1] = {nullptr, 0};
    }
    return true;
  };
  settings.workers.map_in_order(runs.size() + 1, finish, [](std::size_t, bool) {});
  return result;
}

}  // namespace icekeel::maintain
