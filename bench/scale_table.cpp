// Writes the table bench.t for scale.py, with icekeel's own writers:
//
//   scale_table CATALOG COMMITS FILES_PER_COMMIT PARTITIONS MERGED_EVERY
//
// Every data file is a hard link to one of a few real ones, which leave the partition's column to their
// entries. All the snapshots go into one commit, since a metadata file for each would take hours.

#include <filesystem>
#include <iostream>
#include <ranges>

#include "edit/create.h"
#include "format/manifest/manifest_writer.h"
#include "io/location.h"
#include "rows/values.h"
#include "rows/write/data_writer.h"
#include "table/write/listed_snapshot.h"
#include "table/write/manifest_series.h"

namespace icekeel {
namespace {

namespace fs = std::filesystem;

struct Shape {
  std::int64_t commits = 0;
  std::int64_t files_per_commit = 0;
  std::int64_t partitions = 0;
  /// As Java merges manifests, so that lists stay short.
  std::int64_t merged_every = 0;
};

PartitionKey key_of(std::int64_t partition) {
  PartitionKey key;
  append_to_key(key, partition);
  return key;
}

ContentFile write_sample(const table::Table& table, table::NewFiles& files) {
  constexpr std::int64_t rows = 200;
  Schema schema = table.metadata.current_schema();
  schema.fields.erase(schema.fields.begin());
  std::vector<Value> ids;
  std::vector<Value> names;
  for (std::int64_t row = 0; row < rows; ++row) {
    ids.emplace_back(row * 7919);
    names.emplace_back(fmt::format("name-{}", row * 104'729 % 1009));
  }
  rows::DataWriter writer(table, files, schema, {.partition = key_of(0)});
  writer.write(
      {{rows::array_of(schema.fields[0].type, ids), rows::array_of(schema.fields[1].type, names)}, rows});
  return writer.finish().at(0).file;
}

class History {
 public:
  History(const table::Table& table, const Shape& shape)
      : table_(table), shape_(shape), metadata_(table.metadata) {}

  void write() {
    for (std::int64_t commit = 1; commit <= shape_.commits; ++commit) add_snapshot(commit);
    updates_.emplace_back(SetSnapshotRef{"main", {.snapshot_id = shape_.commits}});
    table::commit_updates(table_,
                          [&](const table::Table&, std::int64_t) { return table::Proposal{updates_}; }, {});
    files_.keep_all();
  }

 private:
  ContentFile next_file() {
    constexpr std::int64_t max_links = 60'000;
    if (made_ % max_links == 0) sample_ = write_sample(table_, samples_);
    const std::int64_t partition = made_ % shape_.partitions;
    ContentFile file = sample_;
    file.partition = key_of(partition);
    file.path = fmt::format("{}/data/part={}/{:016x}-{}.parquet", metadata_.location, partition,
                            static_cast<std::uint64_t>(made_) * 0x9e3779b97f4a7c15, made_);
    const fs::path path = io::local_path(file.path).value();
    if (made_++ < shape_.partitions) fs::create_directories(path.parent_path());
    fs::create_hard_link(io::local_path(sample_.path).value(), path);
    return file;
  }

  void add_snapshot(std::int64_t id) {
    table::ManifestSeries series(metadata_, metadata_.default_spec(), ManifestContent::data, files_);
    const bool merges = id % shape_.merged_every == 0;
    if (merges) {
      for (const auto& [added_by, file] : std::exchange(unmerged_, {}))
        series.add({EntryStatus::existing, added_by, added_by, added_by}, file);
      manifests_.resize(merged_);
    }
    for (std::int64_t i = 0; i < shape_.files_per_commit; ++i) {
      const ContentFile file = next_file();
      series.add({.snapshot_id = id}, file);
      if (!merges && shape_.merged_every > 1) unmerged_.emplace_back(id, file);
    }
    manifests_.append_range(series.finish());
    if (merges) merged_ = manifests_.size();

    Snapshot snapshot{.id = id,
                      .parent_id = id > 1 ? std::optional(id - 1) : std::nullopt,
                      .timestamp_ms = current_time_ms(),
                      .manifest_list = files_.metadata_location(fmt::format("snap-{}.avro", id)),
                      .operation = Operation::append,
                      .summary = {{"operation", "append"}, {"total-data-files", std::to_string(made_)}}};
    table::number_snapshot(metadata_, snapshot, manifests_);
    files_.write(snapshot.manifest_list, write_manifest_list(metadata_, snapshot, manifests_));
    metadata_.last_sequence_number = snapshot.sequence_number;
    updates_.emplace_back(AddSnapshot{std::move(snapshot)});
  }

  const table::Table& table_;
  Shape shape_;
  TableMetadata metadata_;
  table::NewFiles files_{table_};
  /// Removed at the end, which leaves their links.
  table::NewFiles samples_{table_};
  ContentFile sample_;
  std::int64_t made_ = 0;
  std::vector<ManifestFile> manifests_;
  std::size_t merged_ = 0;
  std::vector<std::pair<std::int64_t, ContentFile>> unmerged_;
  std::vector<TableUpdate> updates_;
};

void write_table(const std::vector<std::string>& words) {
  const edit::TableDefinition definition{
      .columns = edit::parse_columns("part bigint, id bigint, name string"),
      .partitioning = edit::parse_partition_terms("part")};
  const table::Table table = edit::create_table(catalog::open_or_create_catalog({.catalog = words.at(0)}),
                                                {{"bench"}, "t"}, definition, {});
  const auto number = [&](std::size_t i) { return std::stoll(words.at(i)); };
  History(table, {number(1), number(2), number(3), number(4)}).write();
}

}  // namespace
}  // namespace icekeel

int main(int count, char** arguments) {
  try {
    icekeel::write_table({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "scale_table: " << error.what() << '\n';
    return 1;
  }
}
