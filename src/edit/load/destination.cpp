#include "edit/load/destination.h"

#include "format/history.h"
#include "input/names.h"
#include "table/upserts.h"

namespace icekeel {
namespace {

void find_additions(const std::vector<Field>& known, const std::vector<Field>& columns,
                    const ColumnPath& parent, std::vector<Alteration>& additions) {
  for (const Field& column : columns) {
    const auto place = find_named(known, column.name);
    if (!place) {
      additions.emplace_back(AddColumn{parent, column});
      continue;
    }
    const Field& own = known[*place];
    ColumnPath path = parent;
    path.push_back(own.name);
    if (own.type.kind == column.type.kind)
      find_additions(own.type.fields, column.type.fields, path, additions);
  }
}

}  // namespace

const Snapshot* Destination::head() const {
  return resolve_ref(table.metadata, table.metadata.refs.contains(branch) ? branch : "");
}

void add_new_columns(Destination& destination, const std::vector<Field>& columns) {
  TableMetadata& metadata = destination.table.metadata;
  std::vector<Alteration> additions;
  find_additions(metadata.current_schema().fields, columns, {}, additions);
  if (additions.empty()) return;
  AlterPlan plan = plan_alterations(metadata, additions);
  destination.requirements = {.last_assigned_field_id = metadata.last_column_id,
                              .current_schema_id = metadata.current_schema_id};
  apply_alterations(metadata, plan);
  destination.updates.append_range(plan.updates);
  destination.effects.append_range(plan.effects);
}

void complete_change(SnapshotChange& change, const Destination& destination, NewFiles& files) {
  // Files that are added where they lie have no choice of spec.
  if (change.removed.empty()) check_sink_reaches(destination.table, destination.head(), change.added);
  change.branch = destination.branch;
  change.find_conflict = [&destination, own = std::move(change.find_conflict)](const Table& current,
                                                                               const Snapshot* head) {
    auto conflict = find_unmet(destination.requirements, current.metadata);
    if (!conflict && destination.bookmark)
      conflict = find_bookmark_conflict(current, head, *destination.bookmark);
    return conflict || !own ? conflict : own(current, head);
  };
  change.updates_with = [&destination, &files, last = std::string()](const Snapshot& snapshot) mutable {
    std::vector<TableUpdate> updates = destination.updates;
    if (!destination.bookmark) return updates;
    files.discard(last);
    auto [location, update] =
        advance_bookmark(destination.table, *destination.bookmark,
                         {snapshot.id, snapshot.timestamp_ms, destination.inputs}, files);
    last = std::move(location);
    updates.emplace_back(std::move(update));
    return updates;
  };
  if (destination.bookmark) change.summary["icekeel.bookmark"] = destination.bookmark->name;
}

}  // namespace icekeel
