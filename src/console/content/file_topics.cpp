#include "console/content/file_topics.h"

#include "base/json/access.h"
#include "io/location.h"
#include "rows/read/parquet/parquet_layout.h"
#include "table/manifests.h"

namespace icekeel::console {
namespace {

const Shape manifests_shape = {{{"holds", "/content", Show::content},
                                {"size", "/length", Show::bytes},
                                {"added", "/added", Show::count},
                                {"existing", "/existing", Show::count},
                                {"deleted", "/deleted", Show::count},
                                {"spec", "/partition_spec_id"},
                                {"sequence", "/sequence_number"},
                                {"manifest", "/path", Show::file_name}},
                               "/path"};
const Shape files_shape = {{{"holds", "/data_file/content", Show::content},
                            {"partition", "/data_file/partition"},
                            {"records", "/data_file/record_count", Show::count},
                            {"size", "/data_file/file_size_in_bytes", Show::bytes},
                            {"file", "/data_file/file_path", Show::file_name}},
                           "/data_file/file_path"};
const Shape groups_shape = {{{"row group", "/row_group"},
                             {"rows", "/rows", Show::count},
                             {"size", "/compressed_bytes", Show::bytes},
                             {"unpacked", "/uncompressed_bytes", Show::bytes}},
                            "/row_group"};
const Shape chunks_shape = {{{"column", "/column"},
                             {"size", "/compressed_bytes", Show::bytes},
                             {"nulls", "/nulls", Show::count},
                             {"least", "/least"},
                             {"greatest", "/greatest"},
                             {"values", "/values", Show::count},
                             {"unpacked", "/uncompressed_bytes", Show::bytes},
                             {"type", "/type"},
                             {"codec", "/codec"},
                             {"encodings", "/encodings"}},
                            "/column"};

Topic row_groups_topic(const std::string& location, const std::function<Json()>& read_layout) {
  const auto fetch = [=](const FetchContext&) {
    return first_page_of(groups_shape, {std::from_range, in_file("file", location, read_layout)});
  };
  const auto drill = [](const ListItem& group) {
    return Topic{"row group " + group.key,
                 [columns = group.record["columns"]](const FetchContext&) {
                   return chunk_of(chunks_shape, {std::from_range, columns});
                 },
                 "column"};
  };
  return {std::string(io::base_name(location)), fetch, "row group", drill};
}

/// Where a page of files starts.
struct EntryPlace {
  std::size_t manifest = 0;
  std::size_t entry = 0;
};

struct EntryListing {
  TableAt at;
  std::shared_ptr<const table::Table> table;
  std::vector<ManifestFile> manifests;
  /// List one manifest as stored, including its DELETED entries.
  bool is_as_stored = false;
};

/// Thrown to stop the walk of a manifest. It is not an `Error`, so no error handler catches it.
struct PageIsFull {};

/// The next few manifests, which by their counts fill a page.
std::span<const ManifestFile> manifests_ahead(const EntryListing& listing, EntryPlace from) {
  const auto rest = std::span(listing.manifests).subspan(from.manifest);
  std::size_t count = 0;
  for (std::size_t files = 0; count < rest.size() && files <= from.entry + page_items; ++count)
    files += std::max<std::int64_t>(rest[count].live_files().value_or(page_items), 1);
  return rest.first(count);
}

Chunk entries_from(const std::shared_ptr<const EntryListing>& listing, EntryPlace from,
                   const FetchContext& context) {
  const table::ViewRequest request = listing->at.request(*listing->table);
  const io::ReadAhead ahead = table::read_ahead(*listing->table, manifests_ahead(*listing, from));
  std::vector<Json> records;
  EntryPlace place = from;
  Fetch next;
  const auto wants = [&](const ManifestEntry& entry) {
    if (!listing->is_as_stored && !entry.origin.is_live()) return false;
    if (records.size() == page_items) throw PageIsFull{};  // NOLINT(bugprone-std-exception-baseclass)
    return ++place.entry > from.entry || place.manifest > from.manifest;
  };
  try {
    for (; place.manifest < listing->manifests.size(); ++place.manifest) {
      context.check();
      place.entry = 0;
      table::produce_entries_of(request, listing->manifests[place.manifest], wants,
                                [&](const Json& row) { records.push_back(row); });
    }
  } catch (const PageIsFull&) {
    next = [listing, place](const FetchContext& later) { return entries_from(listing, place, later); };
  }
  Shape shape = files_shape;
  if (listing->is_as_stored)
    shape.columns.insert(shape.columns.begin(), {"status", "/status", Show::entry_status});
  Chunk chunk = chunk_of(shape, std::move(records));
  chunk.next = std::move(next);
  return chunk;
}

/// Lists the entries of one manifest, or with an empty path those of the whole snapshot.
Topic entries_topic(std::string title, const TableAt& at, const std::string& manifest_path) {
  const auto fetch = [=](const FetchContext& context) {
    const auto listing = std::make_shared<EntryListing>(at, at.table->get());
    if (const Snapshot* snapshot = at.request(*listing->table).snapshot)
      listing->manifests = table::read_manifests(*listing->table, *snapshot, Summaries::skip);
    listing->is_as_stored = !manifest_path.empty();
    std::erase_if(listing->manifests, [&](const ManifestFile& manifest) {
      return listing->is_as_stored && manifest.path != manifest_path;
    });
    return entries_from(listing, {}, context);
  };
  const auto drill = [at](const ListItem& file) {
    const std::string path = text_at_path(file.record, "/data_file/file_path");
    if (text_at_path(file.record, "/data_file/file_format") != "PARQUET")
      return record_topic(std::string(io::base_name(path)), file.record);
    return row_groups_topic(path, [=] {
      const auto table = at.table->get();
      return rows::parquet_layout(table->store->open(path), at.request(*table).schema());
    });
  };
  return {.title = std::move(title), .fetch = fetch, .drill = drill, .depends_on_snapshot = true};
}

Chunk list_folder(const StoreFolder& folder) {
  constexpr std::size_t most = 10'000;
  std::vector<io::ObjectInfo> objects =
      in_file("folder", folder.location, [&] { return folder.store->list_first(folder.location, most); });
  std::string remark = objects.size() > most ? fmt::format("stopped at {}", format_count(most)) : "";
  objects.resize(std::min(objects.size(), most));
  std::ranges::stable_partition(objects, &io::ObjectInfo::is_folder);
  std::vector<Json> records;
  for (const io::ObjectInfo& object : objects) {
    records.push_back({{"name", object.name + (object.is_folder ? "/" : "")},
                       {"size", object.is_folder ? Json() : Json(object.size_bytes)},
                       {"modified", object.is_folder ? Json() : instant_json(object.modified_ms)},
                       {"location", io::child_of(folder.location, object.name)}});
  }
  return first_page_of(
      {{{"size", "/size", Show::bytes}, {"modified (UTC)", "/modified", Show::instant}, {"name", "/name"}},
       "/location"},
      std::move(records), std::move(remark));
}

}  // namespace

Topic manifests_topic(const TableAt& at) {
  const auto fetch = [at](const FetchContext& context) {
    std::vector<Json> records = at.records(table::produce_manifests, context);
    for (Json& record : records) {
      for (const std::string status : {"added", "existing", "deleted"})
        record[status] =
            Json(record[status + (record["content"] == 0 ? "_data" : "_delete") + "_files_count"]);
    }
    return first_page_of(manifests_shape, std::move(records));
  };
  const auto drill = [at](const ListItem& item) {
    return entries_topic(std::string(io::base_name(item.key)), at, item.key);
  };
  return {.title = "Manifests", .fetch = fetch, .drill = drill, .depends_on_snapshot = true};
}

Topic files_topic(const TableAt& at) {
  return entries_topic("Files", at, "");
}

Topic folder_topic(std::string title, const std::function<StoreFolder()>& folder) {
  const auto fetch = [folder](const FetchContext&) { return list_folder(folder()); };
  const auto drill = [folder](const ListItem& item) {
    const std::string name = text_at_path(item.record, "/name");
    const auto inner = [folder, location = item.key] { return StoreFolder{folder().store, location}; };
    if (name.ends_with('/')) return folder_topic(name, inner);
    if (!name.ends_with(".parquet")) return record_topic(name, item.record);
    return row_groups_topic(
        item.key, [inner] { return rows::parquet_layout(inner().store->open(inner().location), {}); });
  };
  return {.title = std::move(title), .fetch = fetch, .drill = drill};
}

}  // namespace icekeel::console
