#include "analysis/digest_codec.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"

namespace icekeel::analysis {
namespace {

// Each `transfer` function lists a type's fields once, for both the encoder and the decoder.

struct DigestEncoder {
  std::string bytes;

  template <typename Plain>
  void plain(const Plain& value) {
    append(bytes, value);
  }
  template <typename Enum>
  void choice(const Enum& value, Enum /*last*/) {
    plain(value);
  }
  void flag(bool value) { plain(static_cast<std::uint8_t>(value)); }
  void text(const std::string& value) { append_counted(bytes, value); }
  void optional(const std::optional<std::int64_t>& value) {
    plain(static_cast<std::uint8_t>(value.has_value()));
    if (value) plain(*value);
  }
  template <typename Plain>
  void array(const std::vector<Plain>& items) {
    append_counted(bytes, items);
  }
  template <typename Item, typename Each>
  void list(const std::vector<Item>& items, Each each) {
    plain(static_cast<std::uint32_t>(items.size()));
    for (const Item& item : items) each(item);
  }
};

struct DigestDecoder {
  ByteReader bytes;

  template <typename Plain>
  void plain(Plain& value) {
    value = bytes.take<Plain>();
  }
  template <typename Enum>
  void choice(Enum& value, Enum last) {
    plain(value);
    if (value > last) fail_invalid("no such choice");
  }
  void flag(bool& value) { value = bytes.take<std::uint8_t>() != 0; }
  void text(std::string& value) { value = bytes.take_text(); }
  void optional(std::optional<std::int64_t>& value) {
    if (bytes.take<std::uint8_t>() != 0) value = bytes.take<std::int64_t>();
  }
  template <typename Plain>
  void array(std::vector<Plain>& items) {
    items = bytes.take_vector<Plain>();
  }
  template <typename Item, typename Each>
  void list(std::vector<Item>& items, Each each) {
    for (auto count = bytes.take<std::uint32_t>(); count > 0; --count) each(items.emplace_back());
  }
};

void transfer_manifest(auto& io, auto& digest) {
  io.plain(digest.bytes);
  io.plain(digest.data_files_without_bounds);
  io.plain(digest.data_files_without_row_count);
  io.plain(digest.partitions_added_to);
  io.list(digest.partitions, [&](auto& key) { io.text(key); });
  io.list(digest.runs, [&](auto& run) {
    io.choice(run.origin.status, EntryStatus::deleted);
    io.optional(run.origin.snapshot_id);
    io.optional(run.origin.sequence_number);
    io.optional(run.origin.file_sequence_number);
    io.choice(run.kind, FileKind::equality_deletes);
    io.plain(run.entries);
  });
  io.array(digest.files);
  io.array(digest.partition_of_file);
  io.array(digest.deletes);
}

/// Of a manifest list entry, only the fields that are needed to read the manifest and to inherit from it.
void transfer_list(auto& io, auto& digest) {
  io.plain(digest.bytes);
  io.array(digest.manifests);
  io.list(digest.added, [&](auto& manifest) {
    io.text(manifest.path);
    io.plain(manifest.length);
    io.plain(manifest.spec_id);
    io.choice(manifest.content, ManifestContent::deletes);
    io.plain(manifest.sequence_number);
    io.optional(manifest.added_snapshot_id);
    io.optional(manifest.added_files);
    io.optional(manifest.existing_files);
    io.flag(manifest.counts_disputed);
  });
}

bool is_consistent(const ManifestDigest& digest) {
  std::size_t files = 0;
  std::size_t deletes = 0;
  for (const ManifestDigest::Run& run : digest.runs) {
    if (!std::in_range<std::uint32_t>(run.entries)) return false;
    files += run.origin.is_live() ? run.entries : 0;
    deletes += run.origin.is_live() && run.kind != FileKind::data ? run.entries : 0;
  }
  return files == digest.files.size() && files == digest.partition_of_file.size() &&
         deletes == digest.deletes.size() &&
         std::ranges::all_of(digest.partition_of_file,
                             [&](std::uint32_t i) { return i < digest.partitions.size(); });
}

template <typename Transfer>
bool reads_whole(std::string_view bytes, Transfer transfer) {
  try {
    DigestDecoder reader{ByteReader(bytes)};
    transfer(reader);
    return reader.bytes.at_end();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string encode(const ManifestDigest& digest) {
  DigestEncoder writer;
  transfer_manifest(writer, digest);
  return std::move(writer.bytes);
}

std::string encode(const ListDigest& digest) {
  DigestEncoder writer;
  transfer_list(writer, digest);
  return std::move(writer.bytes);
}

bool decode(std::string_view bytes, ManifestDigest& digest) {
  return reads_whole(bytes, [&](DigestDecoder& reader) { transfer_manifest(reader, digest); }) &&
         is_consistent(digest);
}

bool decode(std::string_view bytes, ListDigest& digest) {
  return reads_whole(bytes, [&](DigestDecoder& reader) { transfer_list(reader, digest); });
}

}  // namespace icekeel::analysis
