#include "table/manifests.h"

#include "base/cancellation.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/json/metadata_json.h"

namespace icekeel::table {
namespace {

std::string read_file(const Table& table, const std::string& location) {
  check_cancelled();
  try {
    return table.store->read(location, limits::file_bytes);
  } catch (Error& error) {
    if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::unsupported) throw;
    if (std::string advice = remap_advice(table, location); !advice.empty()) {
      error.set_next_step("This table was copied from elsewhere. " + advice);
    } else if (error.kind() == ErrorKind::not_found) {
      error.set_next_step(
          "If the table was moved, pass --remap OLD=NEW. If not, the file was deleted while the "
          "table still used it: restore it, or roll back to an earlier snapshot.");
    }
    throw;
  }
}

/// Builds a manifest list entry for a manifest that a version 1 snapshot names directly.
ManifestFile describe_inline(const Table& table, const std::string& path) {
  return in_file("manifest", path, [&] {
    const std::string bytes = read_file(table, path);
    const avro::Container header(bytes);
    const auto spec_id = find_property(header.metadata(), "partition-spec-id").and_then(parse_integer);
    return ManifestFile{.path = path,
                        .length = std::ssize(bytes),
                        .spec_id = avro::to_int(spec_id.value_or(0), "partition-spec-id")};
  });
}

/// An Avro file that is truncated between two blocks is still valid Avro, so only the manifest list can
/// reveal the damage.
void check_complete(const ManifestFile& manifest, std::int64_t bytes, std::int64_t live_entries) {
  // Lengths alone are too often wrong to rely on, and so are counts. The file is damaged if both fall short.
  if (!manifest.counts_disputed && bytes < manifest.length &&
      live_entries < manifest.live_files().value_or(1)) {
    fail_invalid("it is cut short: it has {} of its {} bytes, and only {} live entries", bytes,
                 manifest.length, live_entries);
  }
}

void count_data_files(const ManifestFile& manifest, std::optional<std::int64_t>& total) {
  if (!total || manifest.content != ManifestContent::data) return;
  total = manifest.live_files().transform(
      [&](std::int64_t files) { return std::min(*total + files, limits::magnitude); });
}

/// Nothing if the snapshot has expired or its list cannot say.
std::optional<std::int64_t> listed_data_files(const Table& table, const Snapshot* snapshot) {
  if (snapshot == nullptr) return std::nullopt;
  try {
    std::optional<std::int64_t> files = 0;
    for_each_manifest(read_file(table, snapshot->manifest_list), Summaries::skip,
                      [&](const ManifestFile& manifest) { count_data_files(manifest, files); });
    return files;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A summary's total is too often wrong to prove that a manifest list was truncated between two blocks. It is
/// trusted only when it equals the parent's count plus the appended files.
void check_list_complete(const Table& table, const Snapshot& snapshot, std::int64_t listed) {
  const std::int64_t added = snapshot.summary_count("added-data-files").value_or(0);
  const std::int64_t total = snapshot.summary_count("total-data-files").value_or(added);
  if (listed >= total) return;
  const bool is_proved =
      (listed == 0 && added > 0) ||
      (snapshot.operation == Operation::append &&
       listed_data_files(table, table.metadata.find_snapshot(snapshot.parent_id)) == total - added);
  if (is_proved)
    fail_invalid("it is cut short: it lists {} of its snapshot's {}", listed, counted(total, "data file"));
}

}  // namespace

std::int64_t for_each_manifest(const Table& table, const Snapshot& snapshot, Summaries summaries,
                               const std::function<void(const ManifestFile&)>& visit) {
  for (const std::string& path : snapshot.inline_manifests) visit(describe_inline(table, path));
  if (snapshot.manifest_list.empty()) return 0;
  return in_file("manifest list", snapshot.manifest_list, [&] {
    if (snapshot.key_id) {
      throw Error(ErrorKind::unsupported, "the file is encrypted", "icekeel does not read encrypted tables.");
    }
    const std::string bytes = read_file(table, snapshot.manifest_list);
    const auto total = snapshot.summary_count("total-data-files");
    std::optional<std::int64_t> data_files = 0;
    bool has_deletes = false;
    for_each_manifest(bytes, summaries, [&](ManifestFile& manifest) {
      manifest.counts_disputed =
          manifest.content == ManifestContent::data && total && manifest.live_files() > total;
      count_data_files(manifest, data_files);
      has_deletes = has_deletes || manifest.content == ManifestContent::deletes;
      visit(manifest);
    });
    // Delete manifests come last, so truncation loses them first, and the deleted rows would come back.
    if (!has_deletes && snapshot.summary_count("added-delete-files") > 0)
      fail_invalid("it is cut short: it lists none of the delete files that its snapshot added");
    if (data_files) check_list_complete(table, snapshot, *data_files);
    return std::ssize(bytes);
  });
}

std::vector<ManifestFile> read_manifests(const Table& table, const Snapshot& snapshot, Summaries summaries) {
  std::vector<ManifestFile> manifests;
  for_each_manifest(table, snapshot, summaries,
                    [&](const ManifestFile& manifest) { manifests.push_back(manifest); });
  return manifests;
}

io::ReadAhead read_ahead(const Table& table, std::span<const ManifestFile> manifests) {
  if (manifests.empty() || !table.store->is_remote(manifests.front().path)) return {};
  std::vector<io::SizedFile> files;
  for (const ManifestFile& manifest : manifests) files.push_back({manifest.path, manifest.length});
  return table.store->read_ahead(std::move(files));
}

PartitionSpec spec_of(const Table& table, const ManifestFile& manifest) {
  if (const PartitionSpec* spec = table.metadata.find_spec(manifest.spec_id)) return *spec;
  return in_file("manifest", manifest.path, [&] {
    const std::string bytes = read_file(table, manifest.path);
    const avro::Container header(bytes);
    const auto json = find_property(header.metadata(), "partition-spec");
    if (!json)
      fail_invalid("the manifest's partition spec, {}, is in neither the table nor its header",
                   manifest.spec_id);
    return parse_manifest_spec(*json, manifest.spec_id, table.metadata);
  });
}

std::int64_t for_each_stored_entry(const Table& table, const ManifestFile& manifest,
                                   const PartitionSpec& spec, Details details,
                                   const std::function<void(ManifestEntry&)>& visit) {
  return in_file("manifest", manifest.path, [&] {
    const std::string bytes = read_file(table, manifest.path);
    ManifestReader reader(bytes, spec, details);
    std::int64_t live_entries = 0;
    while (ManifestEntry* entry = reader.next()) {
      live_entries += entry->origin.is_live() ? 1 : 0;
      visit(*entry);
    }
    check_complete(manifest, std::ssize(bytes), live_entries);
    return std::ssize(bytes);
  });
}

void for_each_entry(const Table& table, const ManifestFile& manifest, const PartitionSpec& spec,
                    Details details, const std::function<void(const ManifestEntry&)>& visit) {
  RowIdInheritance row_ids(manifest);
  for_each_stored_entry(table, manifest, spec, details, [&](ManifestEntry& entry) {
    entry.origin = inherit(entry.origin, manifest);
    row_ids.apply(entry);
    visit(entry);
  });
}

}  // namespace icekeel::table
