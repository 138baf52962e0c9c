#include "edit/refs.h"

#include <ranges>

#include "base/text.h"
#include "base/units.h"
#include "edit/definition.h"
#include "format/history.h"

namespace icekeel::edit {
namespace {

std::optional<SnapshotRef> find_ref(const TableMetadata& table, std::string_view name) {
  const auto found = table.refs.find(name);
  return found == table.refs.end() ? std::nullopt : std::optional(found->second);
}

void check_creatable(const RefRequest& request, const std::optional<SnapshotRef>& existing) {
  const std::string& name = request.name;
  if (!request.is_branch)
    refuse(fmt::format("is '{}' to be a branch or a tag?", name), "Pass --branch or --tag.");
  if (existing) {
    throw Error(ErrorKind::invalid, fmt::format("there is already a {} '{}'", existing->type(), name),
                "To move it or change its retention, use `icekeel ref replace`.");
  }
  if (name == main_branch) refuse("main is made by the table's first commit", "Choose another name.");
  check_ref_name(name);
}

void check_existing(const TableMetadata& table, const RefRequest& request,
                    const std::optional<SnapshotRef>& ref) {
  if (!ref) {
    const std::vector<std::string> names(std::from_range, std::views::keys(table.refs));
    throw Error(ErrorKind::not_found, fmt::format("there is no branch or tag '{}'", request.name),
                names.empty() ? "The table has none." : suggest_one_of(request.name, names));
  }
  if (request.is_branch.value_or(ref->is_branch) != ref->is_branch) {
    refuse(fmt::format("'{}' is a {}", request.name, ref->type()),
           "Check the name. To change a ref's kind, drop it and create it again.");
  }
}

void set_retention(SnapshotRef& ref, const RefRequest& request) {
  if (!ref.is_branch && (request.max_snapshot_age_ms || request.min_snapshots_to_keep)) {
    refuse("a tag keeps just one snapshot",
           "--max-snapshot-age and --min-snapshots-to-keep are for branches.");
  }
  if (request.name == main_branch && request.max_ref_age_ms)
    refuse("main never expires", "Leave out --max-ref-age.");
  if (request.max_ref_age_ms.value_or(1) <= 0 || request.max_snapshot_age_ms.value_or(1) <= 0)
    refuse("an age to retain for must be above zero", "Other engines refuse to load a table that has 0.");
  const std::int64_t snapshots = request.min_snapshots_to_keep.value_or(1);
  if (snapshots < 1 || !std::in_range<std::int32_t>(snapshots))
    refuse(fmt::format("a branch cannot keep {} snapshots", snapshots), "Keep from 1 to 2147483647.");

  if (request.clears_retention) ref = {ref.snapshot_id, ref.is_branch};
  if (request.max_ref_age_ms) ref.max_ref_age_ms = request.max_ref_age_ms;
  if (request.max_snapshot_age_ms) ref.max_snapshot_age_ms = request.max_snapshot_age_ms;
  if (request.min_snapshots_to_keep) ref.min_snapshots_to_keep = request.min_snapshots_to_keep;
}

void describe_retention(const SnapshotRef& before, const SnapshotRef& after, const std::string& name,
                        std::vector<std::string>& effects) {
  const auto note = [&](auto limit, std::string_view what, const auto& describe_limit) {
    if (before.*limit == after.*limit) return;
    effects.push_back(after.*limit ? describe_limit(*(after.*limit))
                                   : fmt::format("leave {} to the table's settings", what));
  };
  note(&SnapshotRef::max_ref_age_ms, "the expiry of " + name, [&](std::int64_t age_ms) {
    return fmt::format("let {} expire once its snapshot is {} old", name, format_duration(age_ms));
  });
  note(&SnapshotRef::max_snapshot_age_ms, "the age of its snapshots", [&](std::int64_t age_ms) {
    return fmt::format("keep the snapshots of {} for {}", name, format_duration(age_ms));
  });
  note(&SnapshotRef::min_snapshots_to_keep, "the number of its snapshots", [&](std::int64_t count) {
    return fmt::format("keep at least {} of {}", counted(count, "snapshot"), name);
  });
}

}  // namespace

void check_ref_name(const std::string& name) {
  if (name.empty() || trim(name) != name || printable(name) != name || parse_integer(name)) {
    refuse(fmt::format("'{}' cannot be the name of a branch or a tag", name),
           "A name is printable text, with no space at either end. A number would hide a snapshot's id.");
  }
}

RefChange plan_ref_change(const TableMetadata& table, const RefRequest& request) {
  RefChange change{.name = request.name, .before = find_ref(table, request.name)};
  const bool is_new = request.action == RefAction::create;
  is_new ? check_creatable(request, change.before) : check_existing(table, request, change.before);
  if (request.action == RefAction::drop) {
    if (request.name == main_branch) refuse("main cannot be dropped", "It is the table's current state.");
    return change;
  }
  SnapshotRef ref = is_new ? SnapshotRef{.is_branch = *request.is_branch} : *change.before;
  if (is_new || !request.at.empty()) {
    const Snapshot* snapshot = resolve_ref(table, request.at);
    if (snapshot == nullptr) {
      throw Error(ErrorKind::not_found, "main has no snapshot to point at",
                  "Write to the table first, or choose a snapshot with --at.");
    }
    if (request.name == main_branch && snapshot->id != ref.snapshot_id)
      refuse("`ref` does not move main",
             "That would change the table's rows. See `icekeel ref fast-forward` and `icekeel rollback`.");
    ref.snapshot_id = snapshot->id;
  }
  set_retention(ref, request);
  change.after = ref;
  return change;
}

std::vector<std::string> describe(const RefChange& change) {
  const auto& [name, before, after] = change;
  if (!after)
    return {fmt::format("drop the {} {}, at snapshot {}", before->type(), name, before->snapshot_id)};
  std::vector<std::string> effects;
  if (!before) {
    effects.push_back(
        fmt::format("create the {} {} at snapshot {}", after->type(), name, after->snapshot_id));
  } else if (before->snapshot_id != after->snapshot_id) {
    effects.push_back(fmt::format("move the {} {} from snapshot {} to {}", after->type(), name,
                                  before->snapshot_id, after->snapshot_id));
  }
  describe_retention(before.value_or(SnapshotRef{}), *after, name, effects);
  return effects;
}

table::CommitResult change_ref(const table::Table& base, const RefChange& change,
                               const Resources& resources) {
  const auto propose = [&](const table::Table& current, std::int64_t /*now_ms*/) -> table::Proposal {
    const auto ref = find_ref(current.metadata, change.name);
    if (ref == change.after || change.before == change.after) return {};
    if (ref != change.before) return {.conflict = fmt::format("another writer changed '{}'", change.name)};
    if (!change.after) return {.updates = {RemoveSnapshotRef{change.name}}};
    if (current.metadata.find_snapshot(change.after->snapshot_id) == nullptr)
      return {.conflict = fmt::format("snapshot {} has expired", change.after->snapshot_id)};
    return {.updates = {SetSnapshotRef{change.name, *change.after}}};
  };
  return table::commit_updates(base, propose, resources);
}

}  // namespace icekeel::edit
