#include "edit/merge/merge_record.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/text.h"
#include "edit/journal/lineage.h"
#include "edit/publish.h"
#include "format/history.h"
#include "format/table_properties.h"

namespace icekeel::edit {
namespace {

constexpr std::int64_t greatest_max_keys = 1'000'000;
/// Beyond so many entries without keys, the oldest are folded into one.
constexpr std::size_t max_bare_entries = 100;

constexpr std::array merge_bounds = {&MergeEntry::least, &MergeEntry::greatest,
                                     &MergeEntry::forgotten_upserts, &MergeEntry::forgotten_deletes};

std::size_t max_remembered_keys(const TableMetadata& table) {
  const auto text = find_property(table.properties, table_property::merge_remembered_keys.key);
  const auto count = text ? parse_integer(trim(*text)) : table_property::merge_remembered_keys.default_value;
  if (count && *count >= 0 && *count <= greatest_max_keys) return *count;
  throw Error(
      ErrorKind::invalid,
      fmt::format("the table's {} is '{}'", table_property::merge_remembered_keys.key, text.value_or("")),
      fmt::format("Set it to a number up to {}, with `icekeel alter --property`.", greatest_max_keys));
}

JournalAddition open_merge_record(const Destination& destination, Journal journal) {
  std::vector<bool> counts = entries_on(destination.table, destination.branch, journal);
  return {"the record of earlier merges", std::move(journal), std::move(counts)};
}

std::optional<JournalEntry> last_that_counts(const JournalAddition& record) {
  for (std::size_t i = record.counts.size(); i-- > 0;) {
    if (record.counts[i]) return record.journal.entries[i];
  }
  return std::nullopt;
}

/// Adds an entry for each commit since the last, by any engine, that emptied the table or overwrote some of
/// it.
void note_other_overwrites(const Destination& destination, JournalAddition& record) {
  const auto last = last_that_counts(record);
  if (!last) return;
  auto since = ancestors(destination.table.metadata, destination.head());
  since.erase(std::ranges::find_if(since,
                                   [&](const Snapshot* snapshot) {
                                     return snapshot->id == last->snapshot_id ||
                                            snapshot->sequence_number < last->sequence_number;
                                   }),
              since.end());
  for (const Snapshot* snapshot : std::views::reverse(since)) {
    if (snapshot->operation == Operation::append || snapshot->operation == Operation::replace ||
        snapshot->summary.contains(replacing_write_key))
      continue;
    const bool is_emptied = snapshot->summary_count("total-records") == 0;
    if (!is_emptied && find_property(snapshot->summary, "replace-partitions") != "true") continue;
    const MergeEntry entry{is_emptied ? RecordedWrite::overwrite_all : RecordedWrite::overwrite_some};
    record.journal.entries.push_back(
        {snapshot->id, snapshot->sequence_number, snapshot->timestamp_ms, write_merge_entry(entry)});
    record.counts.push_back(true);
  }
}

}  // namespace

std::string write_merge_entry(const MergeEntry& entry) {
  std::string contents;
  append(contents, entry.write);
  append(contents, entry.order_identity);
  for (const auto bound : merge_bounds) {
    append(contents, static_cast<std::uint8_t>((entry.*bound).has_value()));
    append_counted(contents, (entry.*bound).value_or(""));
  }
  // The hashes are stored separately, so that the remainder compresses well.
  append_counted(contents,
                 std::vector(std::from_range, entry.keys | std::views::transform(&RememberedKey::hash)));
  for (const RememberedKey& key : entry.keys) {
    append(contents, key.change);
    append_counted(contents, key.order);
  }
  return contents;
}

MergeEntry parse_merge_entry(std::string_view contents) {
  ByteReader reader(contents);
  MergeEntry entry{reader.take<RecordedWrite>(), reader.take<std::uint64_t>()};
  for (const auto bound : merge_bounds) {
    const bool is_given = reader.take<std::uint8_t>() != 0;
    if (const std::string_view order = reader.take_text(); is_given) entry.*bound = order;
  }
  for (const std::uint64_t hash : reader.take_vector<std::uint64_t>())
    entry.keys.push_back({hash, reader.take<KeyChange>(), std::string(reader.take_text())});
  return entry;
}

MergeRecord::MergeRecord(const Destination& destination, const std::vector<int>& key_ids,
                         const ChangeOrder& order, bool forgets)
    : order_(order),
      max_keys_(max_remembered_keys(destination.table.metadata)),
      own_{.order_identity = order.identity()} {
  if (!order.is_given()) return;
  const Properties& properties = destination.table.metadata.properties;
  const std::string key = fmt::format("{}{}", table_property::merge_record_prefix, fmt::join(key_ids, "-"));
  Journal journal{key, std::string(find_property(properties, key).value_or(""))};
  try {
    journal = read_journal(properties, key);
  } catch (Error& error) {
    if (error.kind() != ErrorKind::invalid) throw;
    error.add_context("the record of earlier merges");
    error.set_next_step("If no late change can come, pass --forget-order once.");
    if (!forgets) throw;
  }
  addition_ = open_merge_record(destination, std::move(journal));
  note_other_overwrites(destination, addition_);
  if (forgets) own_.write = RecordedWrite::overwrite_all;
  for (std::size_t i = 0; i < addition_.counts.size() && !forgets; ++i) {
    if (addition_.counts[i]) take_in(parse_merge_entry(addition_.journal.entries[i].contents));
  }
}

void MergeRecord::take_in(const MergeEntry& entry) {
  if (entry.write == RecordedWrite::overwrite_all) {
    last_changes_.clear();
    whole_ = {};
  }
  if (entry.write != RecordedWrite::merge) {
    for (LastChange& last : std::views::values(last_changes_)) last.is_overwritten = true;
    reached_.reset();
  }
  const bool has_other_order = entry.order_identity != order_.identity();
  for (const RememberedKey& key : entry.keys) last_changes_[key.hash] = {key, has_other_order};
  if (has_other_order) return;
  for (const auto bound : merge_bounds) widen(whole_.*bound, entry.*bound, bound != &MergeEntry::least);
  widen(reached_, entry.greatest, /*is_upper=*/true);
}

void MergeRecord::widen(OrderBound& bound, const OrderBound& order, bool is_upper) const {
  if (!order || bound == "") return;
  const auto sign = !bound ? std::partial_ordering::equivalent : order_.compare(*order, *bound);
  if (sign == std::partial_ordering::unordered) {
    bound = "";
  } else if (is_upper ? sign >= 0 : sign <= 0) {
    bound = order;
  }
}

bool MergeRecord::is_within(std::string_view order, const OrderBound& greatest) const {
  return greatest && !std::is_gt(order_.compare(order, *greatest));
}

const MergeRecord::LastChange* MergeRecord::find(std::uint64_t key_hash) const {
  const auto found = last_changes_.find(key_hash);
  return found == last_changes_.end() ? nullptr : &found->second;
}

bool MergeRecord::may_have_forgotten(std::string_view order, bool is_delete) const {
  return is_within(order, is_delete ? whole_.forgotten_deletes : whole_.forgotten_upserts) &&
         !lacks_position(order);
}

bool MergeRecord::may_have_applied(std::string_view order) const {
  return is_within(order, whole_.greatest) && whole_.least &&
         !std::is_lt(order_.compare(order, *whole_.least));
}

bool MergeRecord::reaches(std::string_view order) const {
  return is_within(order, whole_.greatest);
}

bool MergeRecord::is_behind(std::string_view order) const {
  return reached_ && std::is_lt(order_.compare(order, *reached_));
}

void MergeRecord::forget_least(MergeEntry& entry, std::size_t kept) const {
  if (entry.keys.size() <= kept) return;
  // The bytes are in order for numbers, times and positions. For text any choice is safe.
  const auto first_forgotten = entry.keys.begin() + static_cast<std::ptrdiff_t>(kept);
  std::ranges::nth_element(entry.keys, first_forgotten, std::greater(), &RememberedKey::order);
  for (RememberedKey& key : std::ranges::subrange(first_forgotten, entry.keys.end()))
    widen(key.change == KeyChange::remove ? entry.forgotten_deletes : entry.forgotten_upserts,
          std::move(key.order), true);
  entry.keys.resize(kept);
}

void MergeRecord::remember(std::uint64_t key_hash, KeyChange change, std::string_view order) {
  if (!order_.is_given()) return;
  OrderBound value(order);
  widen(own_.least, value, /*is_upper=*/false);
  widen(own_.greatest, value, /*is_upper=*/true);
  if (order_.is_stored() && change == KeyChange::upsert && !last_changes_.contains(key_hash)) return;
  own_.keys.push_back({key_hash, change, *std::move(value)});
  if (own_.keys.size() > (2 * max_keys_) + 1000) forget_least(own_, max_keys_);
}

/// The folded entry keeps the oldest snapshot id. After a rollback into the folded range, it can only treat
/// too many changes as ambiguous.
void MergeRecord::fold_oldest(std::vector<MergeEntry>& entries) {
  std::vector<JournalEntry>& stored = addition_.journal.entries;
  auto bare = std::ranges::count_if(entries, [](const MergeEntry& entry) { return entry.keys.empty(); });
  std::optional<std::size_t> base;
  for (std::size_t i = 0; i < entries.size() && std::cmp_greater(bare, max_bare_entries); ++i) {
    if (!entries[i].keys.empty()) {
      if (addition_.counts[i] && entries[i].write != RecordedWrite::merge) base.reset();
      continue;
    }
    const bool is_alike = base && entries[*base].order_identity == entries[i].order_identity &&
                          entries[i].write == RecordedWrite::merge;
    if (addition_.counts[i] && !is_alike) {
      base = i;
      continue;
    }
    // An entry that this branch lacks is kept if another branch may have it.
    if (!addition_.counts[i] && !(stored[i].is_undone && stored[i].kept_on.empty())) continue;
    for (const auto bound : merge_bounds) {
      if (addition_.counts[i]) widen(entries[*base].*bound, entries[i].*bound, bound != &MergeEntry::least);
    }
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(i));
    stored.erase(stored.begin() + static_cast<std::ptrdiff_t>(i));
    addition_.counts.erase(addition_.counts.begin() + static_cast<std::ptrdiff_t>(i--));
    --bare;
  }
}

std::optional<JournalAddition> MergeRecord::addition() {
  if (!order_.is_given() || (!own_.least && own_.write == RecordedWrite::merge)) return std::nullopt;
  forget_least(own_, max_keys_);
  std::vector<MergeEntry> entries;
  for (const JournalEntry& stored : addition_.journal.entries)
    entries.push_back(parse_merge_entry(stored.contents));
  // Once a key is forgotten, so are all older keys, because an older change must never be mistaken for a
  // key's last.
  std::size_t room = own_.forgotten_upserts || own_.forgotten_deletes ? 0 : max_keys_ - own_.keys.size();
  for (MergeEntry& entry : std::views::reverse(entries)) {
    forget_least(entry, room);
    room -= entry.keys.size();
  }
  fold_oldest(entries);
  for (std::size_t i = 0; i < entries.size(); ++i)
    addition_.journal.entries[i].contents = write_merge_entry(entries[i]);
  addition_.contents = write_merge_entry(own_);
  return addition_;
}

std::vector<JournalAddition> records_of_overwrite(const Destination& destination, bool is_whole) {
  const Properties& properties = destination.table.metadata.properties;
  const std::string contents =
      write_merge_entry({is_whole ? RecordedWrite::overwrite_all : RecordedWrite::overwrite_some});
  std::vector<JournalAddition> records;
  for (const std::string& key : journal_keys(properties, table_property::merge_record_prefix)) {
    JournalAddition record = open_merge_record(destination, read_journal(properties, key));
    const auto last = last_that_counts(record);
    if (!last || last->contents == contents) continue;
    record.contents = contents;
    records.push_back(std::move(record));
  }
  return records;
}

}  // namespace icekeel::edit
