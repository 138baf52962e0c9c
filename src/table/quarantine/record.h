#pragma once

// The record of the files that one run of `expire` or `orphans` removes from a table's storage.
// docs/reference/stored-formats.md gives the format.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/metadata.h"

namespace icekeel::table {

constexpr int quarantine_record_version = 2;

/// One file in a quarantine record.
struct RecordedFile {
  /// The file's original location, byte for byte.
  std::string location;
  std::int64_t size_bytes = 0;
};

/// What happens to a record's files until the record is purged.
enum class Disposal : std::uint8_t {
  /// The files stay where they are until the record is purged.
  wait,
  /// The files are moved to the record's own folder.
  move,
  /// The files are deleted immediately, and the record lasts only until the deletion is complete.
  remove,
};

/// The stage that a quarantine record has reached.
enum class RecordState : std::uint8_t {
  /// The run's commit may not have been made, or some files are still to be moved.
  pending,
  held,
  /// A run has begun to delete the files, so none of them can be relied on.
  purging,
};

/// These return the stored names: "wait", "quarantine" or "delete", and "pending", "held" or "purging".
std::string_view to_string(Disposal disposal);
std::string_view to_string(RecordState state);

/// The stored record of what one run of `expire` or `orphans` put in quarantine.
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
  /// The snapshots that the run expires.
  std::vector<Snapshot> snapshots;
  /// The refs that the run intends to remove with those snapshots. Unknown in a record of version 1.
  std::optional<std::vector<std::string>> refs_removed;
  /// Every file that the run may remove. If the files are moved, the record's folder shows which of them are
  /// in quarantine.
  std::vector<RecordedFile> files;
  /// When the record was last written, by the store's clock. This is not stored in the record.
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
