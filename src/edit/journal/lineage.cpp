#include "edit/journal/lineage.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "edit/publish.h"
#include "format/history.h"
#include "table/history/carry_marks.h"

namespace icekeel::edit {
namespace {

/// A branch's history, followed through earlier metadata files where snapshots have expired.
class Lineage {
 public:
  Lineage(const table::Table& table, const Snapshot* head)
      : table_(table), logged_(table.metadata.metadata_log.size()) {
    if (head != nullptr) next_ = head->id;
    follow(table.metadata);
  }

  /// Returns nothing if the metadata read so far does not decide it.
  std::optional<bool> has(const JournalEntry& entry) const {
    if (entry.snapshot_id == 0 || ids_.contains(entry.snapshot_id) || next_ == entry.snapshot_id) return true;
    if (!next_ || (oldest_number_ > 0 && entry.sequence_number >= oldest_number_)) return false;
    // Version 1 has no sequence numbers, and clocks prove nothing. But a snapshot may branch off this
    // history.
    auto parent = parents_.find(entry.snapshot_id);
    for (std::size_t steps = 0; parent != parents_.end() && steps < parents_.size(); ++steps) {
      if (ids_.contains(parent->second) || next_ == parent->second) return false;
      parent = parents_.find(parent->second);
    }
    return std::nullopt;
  }

  /// False if there is nothing more to learn.
  bool read_further() {
    if (logged_ == 0) {
      if (may_be_first_) next_.reset();
      return false;
    }
    try {
      follow(
          catalog::read_metadata_file(*table_.store, table_.metadata.metadata_log[--logged_].file).metadata);
    } catch (const Error& error) {
      // A server need not let its clients read the metadata files.
      if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::denied) throw;
    }
    return true;
  }

 private:
  /// PyIceberg's expiry erases the parent of the oldest snapshot that it keeps. So a snapshot without a
  /// parent is looked for again in earlier versions, and ends the history only if none gives it one.
  void follow(const TableMetadata& metadata) {
    if (may_be_first_ && metadata.find_snapshot(next_) == nullptr) next_.reset();
    for (const Snapshot& snapshot : metadata.snapshots) {
      if (snapshot.parent_id) parents_.emplace(snapshot.id, *snapshot.parent_id);
    }
    for (const Snapshot* snapshot : ancestors(metadata, metadata.find_snapshot(next_))) {
      ids_.insert(snapshot->id);
      ids_.insert_range(picked_from(metadata, *snapshot));
      const auto number_at = [&](const char* key) {
        return snapshot->parent_id ? std::nullopt
                                   : find_property(snapshot->summary, key).and_then(parse_integer);
      };
      const auto restored = number_at(table::restored_id_key);
      next_ = restored.value_or(snapshot->parent_id.value_or(snapshot->id));
      may_be_first_ = next_ == snapshot->id && could_be_first(*snapshot);
      oldest_number_ = !restored ? snapshot->sequence_number
                                 : number_at(restored_number_key)
                                       .transform([](std::int64_t number) { return number + 1; })
                                       .value_or(0);
    }
  }

  const table::Table& table_;
  std::size_t logged_;
  std::set<std::int64_t> ids_;
  /// The snapshot whose parent is still to be found, and a sequence number above all that lie beyond it.
  std::optional<std::int64_t> next_;
  bool may_be_first_ = false;
  std::int64_t oldest_number_ = 0;
  /// The parent of every snapshot that has been seen, on any branch.
  std::unordered_map<std::int64_t, std::int64_t> parents_;
};

}  // namespace

std::vector<bool> entries_on(const table::Table& table, const std::string& branch, const Journal& journal) {
  Lineage lineage(table, resolve_ref(table.metadata, table.metadata.refs.contains(branch) ? branch : ""));
  // An entry's commit noted what was undone then, so the newest entry that still counts ends the search.
  for (const JournalEntry& entry : std::views::reverse(journal.entries)) {
    while (!lineage.has(entry) && lineage.read_further()) {
    }
    if (entry.snapshot_id != 0 && !entry.is_undone && lineage.has(entry).value_or(true)) break;
  }
  std::vector<bool> counts;
  for (const JournalEntry& entry : journal.entries)
    counts.push_back(
        lineage.has(entry).value_or(!entry.is_undone || std::ranges::contains(entry.kept_on, branch)));
  return counts;
}

void note_undone(const table::Table& table, Journal& journal) {
  const std::vector<bool> on_main = entries_on(table, std::string(main_branch), journal);
  std::vector<std::vector<std::string>> kept_on(on_main.size());
  const bool has_undone = std::ranges::contains(on_main, false);
  for (const auto& [name, ref] : table.metadata.refs) {
    if (!has_undone || !ref.is_branch || name == main_branch) continue;
    const std::vector<bool> on_branch = entries_on(table, name, journal);
    for (std::size_t i = 0; i < on_main.size(); ++i) {
      if (on_branch[i] && !on_main[i]) kept_on[i].push_back(name);
    }
  }
  for (std::size_t i = 0; i < on_main.size(); ++i) {
    journal.entries[i].is_undone = !on_main[i];
    journal.entries[i].kept_on = std::move(kept_on[i]);
  }
}

}  // namespace icekeel::edit
