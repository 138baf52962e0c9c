#pragma once

// Tables that a sink upserts into. An equality delete reaches only the rows of its own partition spec, unless
// that spec is unpartitioned, and a sink keeps its spec until it restarts. A row under any other spec is
// doubled by its next upsert.

#include <optional>
#include <set>
#include <span>

#include "table/placed_file.h"
#include "table/table.h"

namespace icekeel::table {

/// The last that is known of a table's upserting sink.
struct LastUpsert {
  int spec_id = 0;
  std::int64_t sequence_number = 0;

  bool operator==(const LastUpsert&) const = default;
};

/// A commit that deletes under several specs knows the current one, so that one wins a tie.
bool is_later(const TableMetadata& metadata, const LastUpsert& a, const LastUpsert& b);

/// Nothing if the table is not upserted. The signs are equality deletes in `head` or in the summaries of its
/// ancestors, our record of those that we removed, `write.upsert.enabled`, and Flink's commits to a table
/// with identifier fields. No age is considered, since an idle sink looks like a stopped one.
std::optional<LastUpsert> find_last_upsert(const Table& table, const Snapshot* head);

/// The same for a caller that already knows the newest equality delete of `head`, or that there is none.
std::optional<LastUpsert> find_last_upsert(const Table& table, const Snapshot* head,
                                           std::optional<LastUpsert> newest_delete);

/// The table properties that keep the fact once the deletes are gone.
Properties upsert_record(const LastUpsert& upsert);
std::optional<LastUpsert> recorded_upsert(const TableMetadata& metadata);

/// Whether the sink's deletes reach rows under this spec.
bool reaches_spec(const TableMetadata& metadata, const LastUpsert& upsert, int spec_id);

/// The sink's spec, if its deletes would miss rows under the current one; otherwise the current one.
int spec_for_new_rows(const Table& table, const Snapshot* head);

/// Throws if the sink's deletes would miss the rows of a data file among these, which are about to be added.
void check_sink_reaches(const Table& table, const Snapshot* head, std::span<const PlacedFile> added);

/// The specs under which `snapshot` has rows that the sink's deletes would miss.
std::set<int> missed_specs(const Table& table, const LastUpsert& upsert, const Snapshot& snapshot);

/// Whether a rewrite must leave each row under the spec that it has.
bool must_keep_specs(const Table& table, const Snapshot* head);

/// Whether new files can be written under a spec that may be old.
bool can_write_under(const PartitionSpec& spec);

}  // namespace icekeel::table
