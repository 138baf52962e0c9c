#pragma once

// Metadata that engines read only from the head snapshot, and that a snapshot which changes no row must
// therefore carry forward.

#include <optional>

#include "format/metadata.h"

namespace icekeel::table {

/// In the summary of a snapshot that changes no row: when rows last changed, in milliseconds since 1970.
constexpr const char* rows_changed_summary_key = "icekeel.rows-changed-at";

/// In the summary of a merge: the last file of a changelog that the table has had.
constexpr const char* changelog_file_summary_key = "icekeel.changelog-file";

/// When the rows of `head` last changed, even if that commit has expired. `head` may be null.
std::optional<std::int64_t> rows_changed_ms(const TableMetadata& table, const Snapshot* head);

/// The keys of `parent`'s summary that its child must repeat.
Properties head_summary_keys(const Snapshot& parent);

/// Returns the distinct-value (NDV) statistics that are current for `parent`, as an entry for its child. Both
/// entries name the same file, and each blob still names the snapshot that it was computed from. Other blobs
/// may describe files, so they are not carried.
std::optional<StatisticsFile> carried_statistics(const TableMetadata& table, const Snapshot& parent,
                                                 std::int64_t child_id);

}  // namespace icekeel::table
