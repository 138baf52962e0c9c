#pragma once

// What one run of `expire` or `orphans` takes out of a table's storage. docs/reference/stored-formats.md
// gives the format.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/metadata.h"

namespace icekeel::table {

constexpr int quarantine_record_version = 2;

struct RecordedFile {
  /// Where the table had it, byte for byte.
  std::string location;
  std::int64_t size_bytes = 0;
};

enum class Disposal : std::uint8_t {
  /// The files stay where they are until the record is purged.
  wait,
  /// They wait in the record's own folder.
  move,
  /// They are deleted at once, and the record lasts only until they are.
  remove,
};

enum class RecordState : std::uint8_t {
  /// Its commit may not have been made, or some of its files are still to be moved.
  pending,
  held,
  /// A run has begun to delete its files, so none of them can be relied on.
  purging,
};

/// As a record spells them: "wait", "quarantine", "delete"; "pending", "held", "purging".
std::string_view to_string(Disposal disposal);
std::string_view to_string(RecordState state);

struct QuarantineRecord {
  /// Letters, digits and hyphens. Ids sort by time.
  std::string id;
  std::optional<std::string> table_uuid;
  /// "expire" or "orphans".
  std::string action;
  RecordState state = RecordState::pending;
  Disposal disposal = Disposal::move;
  /// The folder that holds the record's own folder of files. Empty for `_quarantine/` under the table.
  std::string place;
  std::int64_t created_ms = 0;
  std::int64_t purge_after_ms = 0;
  /// Those that the run expires.
  std::vector<Snapshot> snapshots;
  /// The refs that it means to remove with them. Unknown in a record of version 1.
  std::optional<std::vector<std::string>> refs_removed;
  /// All that it may take. Where they are moved, its folder shows which of them are held.
  std::vector<RecordedFile> files;
  /// Not in the record: when it was last written, by the clock of its store.
  std::int64_t stored_ms = 0;

  bool is_pending() const { return state == RecordState::pending; }
};

/// "20260131T054114-9f2c41d7".
std::string new_record_id(std::int64_t now_ms);

/// The name, in the record's folder, of the file at this position.
std::string held_name(const QuarantineRecord& record, std::size_t position);

std::string write_record(const QuarantineRecord& record);
/// Throws `unsupported` for a later version, and `invalid` for anything else that is not a record.
QuarantineRecord parse_record(std::string_view text);

}  // namespace icekeel::table
