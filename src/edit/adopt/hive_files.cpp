#include "edit/adopt/hive_files.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "catalog/write_folders.h"
#include "io/location.h"
#include "table/adopted_folders.h"
#include "table/quarantine/records.h"

namespace icekeel::edit {
namespace {

constexpr std::string_view null_partition = "__HIVE_DEFAULT_PARTITION__";
constexpr std::string_view stream_log = "_spark_metadata";

bool is_set(const catalog::HiveTable& hive, std::string_view key) {
  return lowercase(find_property(hive.parameters, key).value_or("")) == "true";
}

void check_partition(const catalog::HiveTable& hive, const catalog::HivePartition& partition) {
  if (partition.location.empty() || partition.values.size() != hive.partition_columns.size())
    fail_invalid("the partition ({}) lacks a location or a value", join(partition.values, ", "));
  for (const std::string_view format :
       {"MapredParquetInputFormat", "OrcInputFormat", "AvroContainerInputFormat"}) {
    if (partition.input_format.ends_with(format)) return;
  }
  throw Error(ErrorKind::unsupported,
              fmt::format("{} is read with '{}', and Iceberg takes only Parquet, ORC and Avro",
                          partition.location, partition.input_format),
              "`icekeel load` copies the rows of CSV and JSON files.");
}

void check_partition_filter(const catalog::HiveTable& hive, const Properties& values) {
  const std::vector<std::string> names(
      std::from_range, hive.partition_columns | std::views::transform(&catalog::HiveColumn::name));
  for (const std::string& name : std::views::keys(values)) {
    if (!std::ranges::contains(names, lowercase(name), lowercase))
      throw Error(ErrorKind::usage, fmt::format("--partition: the table is not partitioned by '{}'", name),
                  suggest_one_of(name, names));
  }
}

[[noreturn]] void refuse_stream(std::string_view folder) {
  throw Error(
      ErrorKind::unsupported,
      fmt::format("a Spark stream writes to {}, and only its log, {}, says which files were committed",
                  folder, stream_log),
      "Copy its rows with Spark.");
}

/// Whether a resolved location is a bucket, or the root of the file system.
bool is_root_folder(std::string_view folder) {
  return io::parent_of(folder).empty() || folder == "/" || io::parent_of(folder).ends_with(":/");
}

/// A listing shows a stream's log in a partition's own folder. This looks in every other that could have one.
void check_no_stream_above(const catalog::HiveTable& hive, const io::Store& store) {
  std::set<std::string> above;
  if (!hive.location.empty()) above.insert(store.resolve(hive.location));
  std::set<std::string> climbed;
  for (const catalog::HivePartition& partition : hive.partitions) {
    for (std::string folder = store.resolve(partition.location);
         !is_root_folder(folder) && climbed.insert(folder).second;) {
      folder = std::string(io::parent_of(folder));
      above.insert(folder);
    }
  }
  const std::vector<std::string> folders(std::from_range, above);
  const auto has_log = [&](std::size_t i) {
    check_cancelled();
    try {
      return in_file("folder", folders[i], [&] { return store.stat(io::child_of(folders[i], stream_log)); })
          .has_value();
    } catch (const Error& error) {
      // Access is often granted to the table's folder alone.
      if (error.kind() != ErrorKind::denied) throw;
      return false;
    }
  };
  waiting_workers().map_in_order(folders.size(), has_log, [&](std::size_t i, bool found) {
    if (found) refuse_stream(folders[i]);
  });
}

void list_partition(const input::InputSource& folder, Subfolders subfolders,
                    std::vector<input::InputSource>& files) {
  check_cancelled();
  for (const io::ObjectInfo& object :
       in_file("folder", folder.name, [&] { return folder.store->list(folder.name); })) {
    if (object.name == stream_log) refuse_stream(folder.name);
    if (table::is_hidden_name(object.name)) continue;
    input::InputSource found = folder;
    found.name = io::child_of(folder.name, object.name);
    if (!object.is_folder) {
      found.location = folder.store->resolve(found.name);
      std::tie(found.size_bytes, found.modified_ms) = std::pair(object.size_bytes, object.modified_ms);
      if (object.size_bytes > 0) files.push_back(std::move(found));
    } else if (subfolders == Subfolders::include) {
      list_partition(found, subfolders, files);
    } else if (subfolders == Subfolders::refuse) {
      throw Error(ErrorKind::invalid,
                  fmt::format("{} is a folder inside a partition. Athena reads its files, and by default "
                              "Hive and Spark do not",
                              found.name),
                  "Pass --subfolders include or --subfolders skip.");
    }
  }
}

}  // namespace

void check_adoptable(const catalog::HiveTable& hive) {
  if (is_set(hive, "transactional")) {
    throw Error(ErrorKind::unsupported,
                "the table is transactional, so only Hive knows which rows of its files are live",
                "Copy it to an external table in Hive first.");
  }
  if (is_set(hive, "projection.enabled")) {
    throw Error(ErrorKind::unsupported,
                "the table uses Athena's partition projection, so the catalog does not list its partitions",
                "Add its folders with `icekeel load --in-place`.");
  }
}

void keep_partitions(catalog::HiveTable& hive, const Properties& values) {
  check_partition_filter(hive, values);
  for (const auto& [name, value] : values) {
    std::erase_if(hive.partitions, [&](const catalog::HivePartition& partition) {
      return std::ranges::none_of(
          std::views::zip(hive.partition_columns, partition.values), [&](const auto& given) {
            return lowercase(std::get<0>(given).name) == lowercase(name) && std::get<1>(given) == value;
          });
    });
    if (hive.partitions.empty())
      throw Error(ErrorKind::not_found, fmt::format("--partition: no partition has {}={}", name, value),
                  "Give the value as the metastore has it.");
  }
}

std::vector<input::InputSource> list_hive_files(const catalog::HiveTable& hive,
                                                const std::shared_ptr<const io::Store>& store,
                                                Subfolders subfolders) {
  const auto list = [&](std::size_t i) {
    const catalog::HivePartition& partition = hive.partitions[i];
    check_partition(hive, partition);
    input::InputSource folder{.name = partition.location, .store = store};
    for (const auto& [column, value] : std::views::zip(hive.partition_columns, partition.values))
      folder.folder_values.push_back(
          {column.name, value == null_partition ? std::nullopt : std::optional(value)});
    std::vector<input::InputSource> files;
    list_partition(folder, subfolders, files);
    return files;
  };
  std::vector<input::InputSource> files;
  std::set<std::string> seen;
  waiting_workers().map_in_order(
      hive.partitions.size(), list, [&](std::size_t, std::vector<input::InputSource> found) {
        for (input::InputSource& file : found) {
          if (!seen.insert(file.location).second) {
            throw Error(ErrorKind::invalid,
                        fmt::format("{} is in two partitions, and Iceberg holds a file only once", file.name),
                        "Drop one of those partitions in the metastore.");
          }
          files.push_back(std::move(file));
        }
      });
  check_no_stream_above(hive, *store);
  return files;
}

Properties adopted_folder_properties(const catalog::HiveTable& hive, const table::Table& table) {
  const std::vector<std::string> own = catalog::content_folders(table.metadata);
  const auto may_widen_to = [&](std::string_view parent) {
    const std::string resolved = table.store->resolve(parent);
    return std::ranges::none_of(own, [&](const std::string& folder) {
      return io::strip_folder(table.store->resolve(folder), resolved).has_value();
    });
  };
  std::vector<std::string> known = table::adopted_folders(table);
  Properties properties;
  const auto add = [&](std::string_view folder) {
    if (folder.empty() || table::find_enclosing(known, table.store->resolve(folder))) return;
    // One property serves all the partitions that lie side by side.
    while (io::base_name(folder).contains('=') && may_widen_to(io::parent_of(folder)))
      folder = io::parent_of(folder);
    known.push_back(table.store->resolve(folder));
    properties.emplace(table::adopted_folder_key(folder), folder);
  };
  add(hive.location);
  for (const catalog::HivePartition& partition : hive.partitions) add(partition.location);
  return properties;
}

void check_apart(const catalog::HiveTable& hive, const std::vector<std::string>& table_folders,
                 const io::Store& store) {
  std::set<std::string> hive_folders;
  if (!hive.location.empty()) hive_folders.insert(store.resolve(hive.location));
  for (const catalog::HivePartition& partition : hive.partitions)
    hive_folders.insert(store.resolve(partition.location));
  for (const std::string& folder : table_folders) {
    const std::string own = store.resolve(folder);
    for (const std::string& other : hive_folders) {
      if (!io::strip_folder(own, other) && !io::strip_folder(other, own)) continue;
      throw Error(ErrorKind::usage,
                  fmt::format("the Iceberg table's folder {} and the Hive table's {} overlap, so each would "
                              "take the other's files for its own",
                              own, other),
                  "Adopt into a table with a folder of its own: see --location.");
    }
  }
}

}  // namespace icekeel::edit
