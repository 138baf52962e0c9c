#pragma once

// A file of the disk cache: values, then an index of them, then a footer. Written once, never changed.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "io/file_descriptor.h"

namespace icekeel::io {

constexpr std::string_view segment_extension = ".segment";

/// An index entry: the key, position and checksum of one value in a segment.
struct SegmentEntry {
  Hash128 key;
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::uint64_t checksum = 0;
};

/// A reader of one segment file.
class SegmentReader {
 public:
  /// Throws if the file is not a whole segment of this release's version.
  explicit SegmentReader(const std::filesystem::path& path);

  const std::vector<SegmentEntry>& entries() const { return entries_; }
  /// Nothing if the value is damaged.
  std::optional<std::string> read(const SegmentEntry& entry) const;

 private:
  FileDescriptor file_;
  std::vector<SegmentEntry> entries_;
};

/// A writer of one segment file. It writes under a temporary name, so that readers see a complete segment or
/// none.
class SegmentWriter {
 public:
  explicit SegmentWriter(const std::filesystem::path& folder);
  ~SegmentWriter();
  SegmentWriter(const SegmentWriter&) = delete;
  SegmentWriter& operator=(const SegmentWriter&) = delete;

  std::int64_t bytes() const { return file_.size(); }
  void add(const Hash128& key, std::string_view value);
  void publish();

 private:
  std::filesystem::path path_;
  FileDescriptor file_;
  std::vector<SegmentEntry> entries_;
};

}  // namespace icekeel::io
