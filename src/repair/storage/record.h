#pragma once

// What one run of `expire` or `orphans` takes out of a table's storage. docs/cleaning.md gives the format.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/metadata.h"

namespace icekeel {

constexpr int quarantine_record_version = 1;

struct RecordedFile {
  /// Where the table had it, byte for byte.
  std::string location;
  std::int64_t size_bytes = 0;
};

struct QuarantineRecord {
  /// Letters, digits and hyphens. Ids sort by time.
  std::string id;
  std::optional<std::string> table_uuid;
  /// "expire" or "orphans".
  std::string action;
  /// Some of its files may still be waiting to be moved.
  bool is_pending = true;
  /// Otherwise they are deleted, and the record lasts only until they are.
  bool keeps_files = true;
  /// The folder that holds the record's own folder of files. Empty for `_quarantine/` under the table.
  std::string place;
  std::int64_t created_ms = 0;
  std::int64_t purge_after_ms = 0;
  /// Those that the run expires.
  std::vector<Snapshot> snapshots;
  /// All that it may move. Its folder shows which of them are held.
  std::vector<RecordedFile> files;
};

/// "20260131T054114-9f2c41d7".
std::string new_record_id(std::int64_t now_ms);

/// The name, in the record's folder, of the file at this position.
std::string held_name(const QuarantineRecord& record, std::size_t position);

std::string write_record(const QuarantineRecord& record);
/// Throws `unsupported` for a later version, and `invalid` for anything else that is not a record.
QuarantineRecord parse_record(std::string_view text);

}  // namespace icekeel
