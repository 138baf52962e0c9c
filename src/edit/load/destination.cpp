#include "edit/load/destination.h"

#include "edit/journal/lineage.h"
#include "edit/publish.h"
#include "format/history.h"
#include "input/names.h"
#include "table/upserts.h"

namespace icekeel::edit {
namespace {

void find_additions(const std::vector<Field>& known, const std::vector<Field>& columns,
                    const ColumnPath& parent, std::vector<Alteration>& additions) {
  for (const Field& column : columns) {
    const auto place = input::find_named(known, column.name);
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

/// Returns why the entry can no longer be added, if it cannot. Otherwise sets `noted` to the current journal.
std::optional<std::string> find_journal_conflict(const table::Table& current, const std::string& branch,
                                                 const JournalAddition& addition, Journal& noted) {
  noted = addition.journal;
  if (find_property(current.metadata.properties, noted.key).value_or("") != noted.stored)
    return fmt::format("another writer moved {}", addition.title);
  read_undone(current.metadata.properties, noted);
  if (entries_on(current, branch, noted) != addition.counts)
    return fmt::format("the table was rolled back past {}", addition.title);
  note_undone(current, noted);
  return std::nullopt;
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

void complete_change(table::SnapshotChange& change, const Destination& destination,
                     std::vector<JournalAddition> records) {
  // Files that are imported in place have no choice of spec.
  if (change.removed.empty()) check_sink_reaches(destination.table, destination.head(), change.added);
  change.branch = destination.branch;
  if (destination.bookmark) {
    records.push_back(*destination.bookmark);
    change.summary[bookmark_summary_key] = destination.bookmark_name;
  }
  // What conflict validation saw, for building the updates of the same attempt.
  struct Attempt {
    std::vector<JournalAddition> additions;
    std::vector<Journal> journals;
    Properties properties;
  };
  const std::size_t count = records.size();
  const auto attempt = std::make_shared<Attempt>(std::move(records), std::vector<Journal>(count));
  change.find_conflict = [&destination, attempt, own = std::move(change.find_conflict)](
                             const table::Table& current, const Snapshot* head) {
    auto conflict = find_unmet(destination.requirements, current.metadata);
    for (std::size_t i = 0; i < attempt->journals.size() && !conflict; ++i)
      conflict =
          find_journal_conflict(current, destination.branch, attempt->additions[i], attempt->journals[i]);
    attempt->properties = current.metadata.properties;
    return conflict || !own ? conflict : own(current, head);
  };
  change.updates_with = [&destination, attempt](const Snapshot& snapshot) {
    Properties properties = attempt->properties;
    for (std::size_t i = 0; i < attempt->journals.size(); ++i) {
      Journal journal = attempt->journals[i];
      journal.entries.push_back(
          {snapshot.id, snapshot.sequence_number, snapshot.timestamp_ms, attempt->additions[i].contents});
      put_journal(properties, journal);
    }
    std::vector<TableUpdate> updates = destination.updates;
    updates.append_range(property_updates(attempt->properties, properties));
    return updates;
  };
}

}  // namespace icekeel::edit
