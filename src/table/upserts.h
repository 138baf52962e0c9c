#pragma once

// Tables that a sink upserts into. An equality delete applies only to the rows of its own partition spec,
// unless that spec is unpartitioned, and a sink keeps its spec until it restarts. So a row under any other
// spec is duplicated by its next upsert.

#include <optional>
#include <set>
#include <span>

#include "table/placed_file.h"
#include "table/table.h"

namespace icekeel::table {

/// The spec id and sequence number of the latest known upsert to a table.
struct LastUpsert {
  int spec_id = 0;
  std::int64_t sequence_number = 0;

  bool operator==(const LastUpsert&) const = default;
};

/// A commit that deletes under several specs knows the current one, so that one wins a tie.
bool is_later(const TableMetadata& metadata, const LastUpsert& a, const LastUpsert& b);

/// Returns nothing if the table is not upserted. The evidence is any of: equality deletes in `head` or in its
/// ancestors' summaries, our record of equality deletes that we removed, `write.upsert.enabled`, and Flink
/// commits to a table with identifier fields. Age is ignored, since an idle sink looks like a stopped one.
std::optional<LastUpsert> find_last_upsert(const Table& table, const Snapshot* head);

/// An overload for a caller that already knows the newest equality delete of `head`, or that there is none.
std::optional<LastUpsert> find_last_upsert(const Table& table, const Snapshot* head,
                                           std::optional<LastUpsert> newest_delete);

/// Returns the table properties that record the upsert once its delete files are gone.
Properties upsert_record(const LastUpsert& upsert);
std::optional<LastUpsert> recorded_upsert(const TableMetadata& metadata);

/// Whether the sink's equality deletes apply to rows under this spec.
bool reaches_spec(const TableMetadata& metadata, const LastUpsert& upsert, int spec_id);

/// The sink's spec, if its deletes would miss rows under the current one; otherwise the current one.
int spec_for_new_rows(const Table& table, const Snapshot* head);

/// Throws if the sink's deletes would miss the rows of any data file in `added`.
void check_sink_reaches(const Table& table, const Snapshot* head, std::span<const PlacedFile> added);

/// The specs under which `snapshot` has rows that the sink's deletes would miss.
std::set<int> missed_specs(const Table& table, const LastUpsert& upsert, const Snapshot& snapshot);

/// Whether a rewrite must leave each row under the spec that it has.
bool must_keep_specs(const Table& table, const Snapshot* head);

/// Whether new files can be written under a spec that may be old.
bool can_write_under(const PartitionSpec& spec);

}  // namespace icekeel::table
