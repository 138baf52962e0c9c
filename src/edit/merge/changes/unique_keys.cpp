#include "edit/merge/changes/unique_keys.h"

#include <algorithm>

#include "edit/merge/changes/winners.h"

namespace icekeel::edit {

void UniqueKeys::add(const ChangeRows& changes) {
  const rows::RowKeys keys = keys_in(read_.fields, changes.batch(), key_ids_);
  for (std::int64_t row = 0; row < changes.size(); ++row) {
    if (keys[row] != key_) finish();
    key_ = keys[row];
    const std::int64_t input = changes.number(ChangeNote::input, row);
    CommitEffect& effect =
        commits_.try_emplace(std::string(changes.order(row)), CommitEffect{input}).first->second;
    if (effect.input != input) continue;
    ++(changes.is_delete(row) ? effect.deletes : effect.inserts);
    effect.place = changes.number(ChangeNote::place, row);
  }
}

void UniqueKeys::finish() {
  if (commits_.empty()) return;
  std::vector<std::pair<std::string, CommitEffect>> commits(std::from_range, std::exchange(commits_, {}));
  std::ranges::sort(
      commits, [&](const auto& a, const auto& b) { return std::is_lt(order_.compare(a.first, b.first)); });
  // The number of rows is known only relative to the start, and must keep within two neighbouring values.
  std::int64_t rows = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;
  for (const auto& [order, effect] : commits) {
    rows += effect.inserts - effect.deletes;
    least = std::min(least, rows);
    most = std::max(most, rows);
    if (most - least > 1) refuse_second_row(feed_.describe(effect.input, effect.place));
  }
  first_inserts_.push_back(commits.front().second.deletes == 0 ? &*orders_.insert(commits.front().first).first
                                                               : nullptr);
}

std::optional<std::string_view> UniqueKeys::first_insert(std::size_t key) const {
  const std::string* order = first_inserts_.at(key);
  return order == nullptr ? std::nullopt : std::optional<std::string_view>(*order);
}

void refuse_second_row(const std::string& place) {
  throw Error(
      ErrorKind::invalid,
      place + ": the source had two rows with this key, and a merge keeps one, so the tables would differ",
      "Nothing changed. Add the columns that tell them apart to --on. Or make the source's keys unique, copy "
      "it afresh with `icekeel load --overwrite`, move its cursor with `icekeel cursor set`, and remove "
      "these files.");
}

}  // namespace icekeel::edit
