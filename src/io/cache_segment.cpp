#include "io/cache_segment.h"

#include <random>

#include "base/bytes.h"

namespace icekeel::io {
namespace {

/// "ikcache" and the version of this layout.
constexpr std::uint64_t segment_magic = 0x01'65'68'63'61'63'6b'69;

struct Footer {
  std::int64_t index_offset = 0;
  std::uint64_t index_checksum = 0;
  std::uint64_t magic = segment_magic;
};
constexpr std::int64_t footer_bytes = sizeof(Footer);

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}.partial", random(), random());
}

}  // namespace

SegmentReader::SegmentReader(const std::filesystem::path& path) : file_(FileDescriptor::open_to_read(path)) {
  const std::int64_t index_end = file_.size() - footer_bytes;
  if (index_end < 0) fail_invalid("the file is cut short");
  const auto footer = ByteReader(file_.read_at(index_end, footer_bytes)).take<Footer>();
  if (footer.magic != segment_magic || footer.index_offset < 0 || footer.index_offset > index_end) {
    fail_invalid("the file's footer is damaged");
  }
  const std::string index = file_.read_at(footer.index_offset, index_end - footer.index_offset);
  if (hash64(index) != footer.index_checksum) fail_invalid("the file's index is damaged");
  entries_ = ByteReader(index).take_vector<SegmentEntry>();
  for (const SegmentEntry& entry : entries_) {
    if (entry.offset < 0 || entry.length < 0 || entry.length > footer.index_offset - entry.offset) {
      fail_invalid("the file's index points outside it");
    }
  }
}

std::optional<std::string> SegmentReader::read(const SegmentEntry& entry) const {
  std::string value = file_.read_at(entry.offset, entry.length);
  return hash64(value, entry.key.low) == entry.checksum ? std::optional(std::move(value)) : std::nullopt;
}

SegmentWriter::SegmentWriter(const std::filesystem::path& folder)
    : path_(folder / random_name()), file_(FileDescriptor::create(path_)) {}

SegmentWriter::~SegmentWriter() {
  std::error_code gone_once_published;
  std::filesystem::remove(path_, gone_once_published);
}

void SegmentWriter::add(const Hash128& key, std::string_view value) {
  const SegmentEntry entry{key, file_.size(), std::ssize(value), hash64(value, key.low)};
  file_.append(value);
  entries_.push_back(entry);
}

void SegmentWriter::publish() {
  std::string tail;
  append_counted(tail, entries_);
  append(tail, Footer{.index_offset = file_.size(), .index_checksum = hash64(tail)});
  file_.append(tail);
  // No sync: after a crash the checksums turn a torn segment into misses.
  std::filesystem::rename(path_, std::filesystem::path(path_).replace_extension(segment_extension));
}

}  // namespace icekeel::io
