#include "rows/changes/file_rows.h"

#include <algorithm>
#include <limits>

#include "base/ordered_stream.h"
#include "rows/read/deletes/dead_rows.h"

namespace icekeel::rows {
namespace {

/// A part of a file, for one thread.
struct FileShare {
  std::size_t file = 0;
  FilePart part;
};

std::vector<FileShare> shares_of(std::span<const FileRows> files) {
  std::vector<FileShare> shares;
  for (std::size_t file = 0; file < files.size(); ++file) {
    const int parts = parts_of(files[file].data.file);
    for (int part = 0; part < parts; ++part) shares.push_back({file, {part, parts, &files[file].skipped}});
  }
  return shares;
}

io::ReadAhead read_files_ahead(const table::Table& table, std::span<const FileRows> files) {
  if (files.empty() || !table.store->is_remote(files.front().data.file.path)) return {};
  std::vector<io::SizedFile> sized;
  for (const FileRows& rows : files) sized.push_back({rows.data.file.path, rows.data.file.size_bytes});
  return table.store->read_ahead(std::move(sized));
}

/// `consume` returns false to stop.
void scan_share(const table::Table& table, const FileRows& rows, FilePart part, const Selection& selection,
                const std::function<bool(Batch)>& consume) {
  FileScan scan(table, rows.data, selection, rows.skipped, part);
  scan.refuse_miscount();
  while (auto batch = scan.next()) {
    if (!consume(*std::move(batch))) return;
  }
  scan.refuse_miscount();
}

}  // namespace

FileRows FileRows::only(table::PlacedFile data, const Positions& positions, std::size_t commit) {
  const std::int64_t count = data.file.record_count;
  FileRows rows{std::move(data), {}, commit};
  rows.skipped.add_range(0, count >= 0 ? count : std::numeric_limits<std::uint32_t>::max());
  rows.skipped.remove_all(positions);
  return rows;
}

std::vector<FileRows> live_rows(const table::Table& table, TableReader& reader,
                                std::span<const table::ScanTask> tasks, Workers& workers) {
  std::vector<Positions> dead = find_dead_rows(table, reader, tasks, workers);
  std::vector<FileRows> files;
  for (std::size_t i = 0; i < tasks.size(); ++i) files.push_back({tasks[i].data, std::move(dead[i])});
  return files;
}

void scan_in_order(const table::Table& table, std::span<const FileRows> files, const Selection& selection,
                   const Resources& resources, const FileRowsSink& consume) {
  using Item = std::pair<std::size_t, Batch>;
  const std::vector<FileShare> shares = shares_of(files);
  const io::ReadAhead ahead = read_files_ahead(table, files);
  OrderedStream<Item> stream(std::min(resources.memory_bytes / 8, 32 * mib * resources.workers.threads()),
                             [&](const Item& item) {
                               consume(item.first, item.second);
                               return true;
                             });
  stream.run(resources.workers, shares.size(), [&](std::size_t i, const auto& emit) {
    scan_share(table, files[shares[i].file], shares[i].part, selection, [&](Batch batch) {
      const std::size_t bytes = memory_bytes(batch) + sizeof(Item);
      return emit({shares[i].file, std::move(batch)}, bytes);
    });
  });
}

void scan_in_parallel(const table::Table& table, std::span<const FileRows> files, const Selection& selection,
                      const Resources& resources, const FileRowsSink& consume) {
  const std::vector<FileShare> shares = shares_of(files);
  const io::ReadAhead ahead = read_files_ahead(table, files);
  const auto read = [&](std::size_t i) {
    scan_share(table, files[shares[i].file], shares[i].part, selection, [&](const Batch& batch) {
      consume(shares[i].file, batch);
      return true;
    });
    return true;
  };
  resources.workers.map_in_order(shares.size(), read, [&](std::size_t i, bool) {
    resources.events.progress("reading rows", i + 1, shares.size());
  });
}

}  // namespace icekeel::rows
