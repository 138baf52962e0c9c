#include "maintain/statistics/sketches.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>

#include "base/cancellation.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/mutex.h"
#include "format/compression.h"
#include "format/metadata_columns.h"
#include "format/statistics/theta_sketch.h"
#include "rows/changes/file_rows.h"
#include "rows/values.h"
#include "rows/visit_values.h"
#include "table/history/file_changes.h"

namespace icekeel::maintain {
namespace {

/// The blob property that names the type whose bytes were hashed. A promotion changes those bytes.
constexpr const char* sketched_type_key = "icekeel.type";

using SketchesById = std::map<int, ThetaSketch>;

template <typename Plain>
void add_plain(ThetaSketch& sketch, Plain value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  sketch.add({bytes.data(), bytes.size()});
}

/// Adds each value in the spec's single-value form.
void add_values(ThetaSketch& sketch, const Type& type, const arrow::Array& array) {
  const bool is_narrow =
      type.kind == TypeKind::int32 || type.kind == TypeKind::date || type.kind == TypeKind::float32;
  rows::visit_values(array, [&](auto get) {
    using Plain = decltype(get(0));
    rows::visit_valid_rows(array, [&](std::int64_t row) {
      const Plain value = get(row);
      if constexpr (std::is_same_v<Plain, std::string_view>) {
        sketch.add(value);
      } else if constexpr (std::is_same_v<Plain, Int128>) {
        sketch.add(encode_decimal(value));
      } else if constexpr (std::is_same_v<Plain, double>) {
        is_narrow ? add_plain(sketch, static_cast<float>(value)) : add_plain(sketch, value);
      } else if constexpr (std::is_same_v<Plain, std::int64_t>) {
        is_narrow ? add_plain(sketch, static_cast<std::int32_t>(value)) : add_plain(sketch, value);
      } else {
        add_plain(sketch, value);
      }
    });
  });
}

/// Feeds the rows of data files to one sketch for each column.
class Sketcher {
 public:
  Sketcher(const table::Table& table, SketchesById sketches, const Resources& resources)
      : table_(table), resources_(resources) {
    const Schema& schema = table.metadata.current_schema();
    std::vector<Field> read;
    for (auto& [id, sketch] : sketches) {
      auto& column = columns_.emplace_back(id, find_column(schema, id).value().field->type);
      const MutexLock lock(column.mutex);
      column.sketch = std::move(sketch);
      read.push_back(path_to_field(schema.fields, id).value());
    }
    selection_.emplace(schema, std::move(read));
  }

  void add(std::span<const rows::FileRows> files, table::Tally& read) {
    for (const rows::FileRows& file : files) read += table::tally_of(file.data.file);
    rows::scan_in_parallel(
        table_, files, *selection_, resources_, [&](std::size_t, const rows::Batch& batch) {
          for (std::size_t i = 0; i < columns_.size(); ++i) {
            SketchedColumn& column = columns_[i];
            const rows::ArrayPtr values =
                rows::field_values({selection_->columns()[i]}, {{batch.columns[i]}, batch.rows}, column.id);
            // Each thread fills a sketch of its own, which starts at the shared one's threshold.
            MutexLock lock(column.mutex);
            ThetaSketch part = column.sketch.emptied();
            lock.unlock();
            add_values(part, column.type, *values);
            lock.lock();
            column.sketch.merge(part);
          }
        });
  }

  SketchesById finish() {
    SketchesById sketches;
    for (SketchedColumn& column : columns_) {
      const MutexLock lock(column.mutex);
      sketches[column.id] = std::move(column.sketch);
    }
    return sketches;
  }

 private:
  struct SketchedColumn {
    SketchedColumn(int field_id, Type field_type) : id(field_id), type(std::move(field_type)) {}

    int id;
    Type type;
    Mutex mutex;
    ThetaSketch sketch GUARDED_BY(mutex);
  };

  const table::Table& table_;
  const Resources& resources_;
  std::deque<SketchedColumn> columns_;
  std::optional<rows::Selection> selection_;
};

/// Statistics are only advice to a planner, so a file that cannot be read is as good as none.
template <typename Read>
void unless_unreadable(const std::string& path, const Events& events, Read read) {
  try {
    in_file("statistics file", path, read);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid && error.kind() != ErrorKind::not_found &&
        error.kind() != ErrorKind::unsupported)
      throw;
    events.trace(error.what());
  }
}

std::vector<PuffinBlob> read_blobs(const table::Table& table, const StatisticsFile& file,
                                   const Events& events) {
  std::vector<PuffinBlob> blobs;
  unless_unreadable(file.path, events, [&] { blobs = parse_puffin(table.store->read(file.path, gib)); });
  return blobs;
}

bool is_sketch_of(const PuffinBlob& blob, int field_id) {
  return text_or_empty(*blob.description, "type") == theta_blob_type &&
         list_or_empty(*blob.description, "fields") == Json::array({field_id});
}

/// Another engine does not say which type it hashed, so the column must never have had another.
bool has_same_bytes(const TableMetadata& table, const PuffinBlob& blob, int field_id) {
  const auto type_in = [&](const Schema& schema) {
    return find_column(schema, field_id).transform([](const Column& column) {
      return to_string(column.field->type);
    });
  };
  const std::string now = type_in(table.current_schema()).value();
  const std::string stated =
      text_or_empty(member_or_null(*blob.description, "properties"), sketched_type_key);
  if (!stated.empty()) return stated == now;
  return std::ranges::all_of(table.schemas,
                             [&](const Schema& schema) { return type_in(schema).value_or(now) == now; });
}

SketchesById read_extensible(const table::Table& table, const StatisticsFile& file,
                             std::span<const int> field_ids, const Events& events) {
  SketchesById sketches;
  const std::vector<PuffinBlob> blobs = read_blobs(table, file, events);
  for (const int id : field_ids) {
    const auto blob =
        std::ranges::find_if(blobs, [&](const PuffinBlob& each) { return is_sketch_of(each, id); });
    if (blob == blobs.end() || !has_same_bytes(table.metadata, *blob, id)) continue;
    unless_unreadable(file.path, events, [&] { sketches.emplace(id, ThetaSketch::parse(blob->contents())); });
  }
  return sketches;
}

SketchesById extend(const table::Table& table, SketchesById sketches,
                    std::span<const Snapshot* const> commits, const Resources& resources,
                    table::Tally& read) {
  if (sketches.empty()) return sketches;
  std::vector<rows::FileRows> files;
  for (const Snapshot* commit : commits) {
    check_cancelled();
    const Snapshot* parent = table.metadata.find_snapshot(commit->parent_id);
    for (table::PlacedFile& placed :
         table::find_file_changes(table, parent, *commit, resources.workers).added) {
      if (table::is_data(placed)) files.push_back({std::move(placed)});
    }
  }
  Sketcher sketcher(table, std::move(sketches), resources);
  sketcher.add(files, read);
  return sketcher.finish();
}

SketchesById sketch_live_rows(const table::Table& table, const Snapshot& snapshot, SketchesById sketches,
                              const Resources& resources, table::Tally& read) {
  if (sketches.empty()) return sketches;
  Sketcher sketcher(table, std::move(sketches), resources);
  rows::TableReader reader(table, &snapshot, {}, resources);
  for (auto tasks = reader.planner.next_tasks(); !tasks.empty(); tasks = reader.planner.next_tasks())
    sketcher.add(rows::live_rows(table, reader, tasks, resources.workers), read);
  return sketcher.finish();
}

void add_blobs(const SketchesById& sketches, std::int64_t rows_removed, const TableMetadata& table,
               const Snapshot& snapshot, Sketches& result) {
  for (const auto& [id, sketch] : sketches) {
    const std::int64_t distinct = result.distinct_values[id] = sketch.estimate();
    Json properties = {{"ndv", std::to_string(distinct)},
                       {sketched_type_key, to_string(find_column(table.current_schema(), id)->field->type)}};
    if (rows_removed > 0) properties[table::rows_removed_key] = std::to_string(rows_removed);
    result.blobs.push_back({Json{{"type", theta_blob_type},
                                 {"snapshot-id", snapshot.id},
                                 {"sequence-number", snapshot.sequence_number},
                                 {"fields", {id}},
                                 {"compression-codec", "zstd"},
                                 {"properties", std::move(properties)}},
                            compress_block(Codec::zstd, sketch.serialize())});
  }
}

}  // namespace

Sketches compute_sketches(const table::Table& table, const Snapshot& snapshot,
                          const table::StatisticsRequest& request, FullScan full_scan,
                          const Resources& resources) {
  const TableMetadata& metadata = table.metadata;
  std::vector<int> ids = request.field_ids;
  std::erase_if(ids, [&](int id) {
    const auto column = find_column(metadata.current_schema(), id);
    return !column || !table::can_sketch(*column);
  });
  const table::StatisticsState state = table::statistics_at(metadata, snapshot);
  // After an overwrite of everything, the new files are the table, and the old sketch would only mislead.
  const auto stored_bytes = snapshot.summary_count("total-files-size");
  const bool is_all_new = stored_bytes && state.bytes_added >= stored_bytes && state.rows_removed != 0;
  const bool extends =
      state.extensible != nullptr && state.removed_share <= request.max_removed_share && !is_all_new;

  Sketches result;
  SketchesById extended =
      extends ? read_extensible(table, *state.extensible, ids, resources.events) : SketchesById();
  SketchesById fresh;
  for (const int id : ids) {
    if (!extended.contains(id) && (full_scan == FullScan::allowed || is_all_new)) fresh.try_emplace(id);
  }
  add_blobs(extend(table, std::move(extended), state.commits, resources, result.read),
            state.rows_removed.value_or(limits::magnitude), metadata, snapshot, result);
  add_blobs(sketch_live_rows(table, snapshot, std::move(fresh), resources, result.read), 0, metadata,
            snapshot, result);

  const auto own = std::ranges::find(metadata.statistics, snapshot.id, &StatisticsFile::snapshot_id);
  if (own == metadata.statistics.end() || result.blobs.empty()) return result;
  for (PuffinBlob& blob : read_blobs(table, *own, resources.events)) {
    if (std::ranges::none_of(ids, [&](int id) { return is_sketch_of(blob, id); }))
      result.blobs.push_back(std::move(blob));
  }
  return result;
}

}  // namespace icekeel::maintain
