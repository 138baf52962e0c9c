#include "edit/merge/change_classifier.h"

#include "edit/merge/changes/winners.h"

namespace icekeel::edit {

ChangeVerdict ChangeClassifier::as_user_says(ChangeVerdict verdict, const KeyedChange& change) const {
  if (verdict < ChangeVerdict::tie) return verdict;
  if (verdict == ChangeVerdict::tie && (options_.file_order || lacks_position(change.order)))
    return ChangeVerdict::apply;
  if (!options_.old_changes) return verdict;
  return options_.old_changes == OldChanges::apply ? ChangeVerdict::apply : ChangeVerdict::late;
}

ChangeVerdict ChangeClassifier::by_last_change(const KeyedChange& change,
                                               const MergeRecord::LastChange& last) const {
  if (last.has_other_order) return ChangeVerdict::other_order;
  const auto sign = order_.compare(change.order, last.order);
  if (sign > 0) return ChangeVerdict::apply;
  if (sign == std::partial_ordering::unordered) return ChangeVerdict::other_order;
  if (last.is_overwritten) return ChangeVerdict::overwritten;
  if (sign == 0) return ChangeVerdict::tie;
  if (is_full_load(change.order)) return ChangeVerdict::reloaded;
  return last.change == KeyChange::partial ? ChangeVerdict::partial : ChangeVerdict::late;
}

ChangeVerdict ChangeClassifier::against_row(const KeyedChange& change, std::string_view row_order) const {
  const auto sign = order_.compare(change.order, row_order);
  if (sign == std::partial_ordering::unordered) {
    Error ambiguity = order_.ambiguity_error(change.order, row_order);
    ambiguity.add_context("a change and its row in the table");
    throw ambiguity;
  }
  const MergeRecord::LastChange* last = record_.find(change.key_hash);
  ChangeVerdict verdict = sign < 0 ? ChangeVerdict::late : ChangeVerdict::apply;
  if (sign < 0 && last != nullptr && last->change == KeyChange::partial) {
    verdict = ChangeVerdict::partial;
  } else if (sign == 0 && order_.is_stored()) {
    // A row that no merge can have written is from before the feed.
    if (record_.may_have_applied(change.order)) verdict = ChangeVerdict::tie;
  } else if (sign == 0 && last != nullptr) {
    verdict = by_last_change(change, *last);
  } else if (sign == 0 && record_.may_have_forgotten(change.order, /*is_delete=*/false)) {
    verdict = ChangeVerdict::forgotten;
  }
  return as_user_says(verdict, change);
}

ChangeVerdict ChangeClassifier::against_no_row(const KeyedChange& change) const {
  if (const MergeRecord::LastChange* last = record_.find(change.key_hash))
    return as_user_says(by_last_change(change, *last), change);
  const bool is_in_doubt = record_.may_have_forgotten(change.order, /*is_delete=*/true);
  return as_user_says(is_in_doubt ? ChangeVerdict::forgotten : ChangeVerdict::apply, change);
}

bool ChangeClassifier::may_be_old(const KeyedChange& change) const {
  if (lacks_position(change.order)) return false;
  const MergeRecord::LastChange* last = record_.find(change.key_hash);
  if (last == nullptr)
    return order_.is_stored() ? record_.reaches(change.order)
                              : record_.may_have_forgotten(change.order, false);
  return by_last_change(change, *last) != ChangeVerdict::apply;
}

bool ChangeClassifier::may_be_ambiguous(const KeyedChange& change) const {
  const MergeRecord::LastChange* last = record_.find(change.key_hash);
  return record_.reaches(change.order) ||
         (last != nullptr && (last->has_other_order || last->change == KeyChange::partial));
}

void refuse_change(ChangeVerdict verdict, const std::string& place) {
  if (verdict == ChangeVerdict::tie)
    refuse_tie(place + " ties in the order with a different change of its key, from an earlier run");
  if (verdict == ChangeVerdict::reloaded) {
    throw Error(
        ErrorKind::invalid, place + ": it is of a full load, and the table has had changes of its key",
        "If the source was loaded again, use `icekeel load --overwrite`. If this file is only late, pass "
        "--old-changes skip.");
  }
  const std::string_view cause =
      verdict == ChangeVerdict::forgotten ? "it is older than the record of earlier merges reaches"
      : verdict == ChangeVerdict::other_order
          ? "its key was last changed under an order that cannot be compared with this one"
      : verdict == ChangeVerdict::overwritten
          ? "it is no later than an earlier change, but part of the table has been overwritten since"
          : "it is older than a change that left some of its values as they were";
  throw Error(ErrorKind::invalid,
              fmt::format("{}: icekeel cannot tell whether the change still applies: {}", place, cause),
              "If the table is newer than such changes, pass --old-changes skip; if they are the newer, "
              "--old-changes apply. If the feed has started again, pass --forget-order once.");
}

}  // namespace icekeel::edit
