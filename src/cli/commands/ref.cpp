#include "base/interrupt.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/changing.h"
#include "edit/publish.h"
#include "format/history.h"
#include "table/select.h"
#include "terminal/rows_text.h"

namespace icekeel {
namespace {

struct RefFlags {
  std::string action;
  std::string table;
  bool branch = false;
  bool tag = false;
  RefRequest request;
  std::string to;
  std::string onto;

  bool says_where_or_how_long() const {
    return !request.at.empty() || request.clears_retention || request.max_ref_age_ms ||
           request.max_snapshot_age_ms || request.min_snapshots_to_keep;
  }
};

Json ref_json(const TableMetadata& table, const std::string& name, const std::optional<SnapshotRef>& ref) {
  if (!ref) return nullptr;
  const Snapshot* snapshot = table.find_snapshot(ref->snapshot_id);
  return {{"name", name},
          {"type", ref->type()},
          {"snapshot_id", or_null(table.id_text(ref->snapshot_id))},
          {"committed_at", snapshot != nullptr ? instant_json(snapshot->timestamp_ms) : Json()},
          {"max_ref_age_ms", or_null(ref->max_ref_age_ms)},
          {"max_snapshot_age_ms", or_null(ref->max_snapshot_age_ms)},
          {"min_snapshots_to_keep", or_null(ref->min_snapshots_to_keep)}};
}

/// With ages in words.
Json for_people(const Json& ref) {
  Json row = Json::object();
  for (const auto& [key, value] : ref.items()) {
    if (!key.ends_with("_ms")) {
      row[key] = value;
      continue;
    }
    row[key.substr(0, key.size() - 3)] = value.is_null() ? value : Json(format_duration(value));
  }
  return row;
}

ExitStatus list_refs(const RefFlags& options, Session& session) {
  if (!options.request.name.empty() || options.says_where_or_how_long())
    throw Error(ErrorKind::usage, "`ref list` takes only a table, and --branch or --tag");
  const Table table = load_table(select_table(session.access(), options.table), session.access());
  Json refs = Json::array();
  for (const auto& [name, ref] : table.metadata.refs) {
    if (!(ref.is_branch ? options.tag : options.branch)) refs.push_back(ref_json(table.metadata, name, ref));
  }
  if (session.wants_json()) {
    session.finish_json(
        {{"catalog", or_null(table.name.catalog)}, {"table", table.name.text}, {"refs", refs}});
    return ExitStatus::done;
  }
  Page page(session.streams().screen());
  RowsText rows(page, /*vertical=*/false);
  for (const Json& ref : refs) rows.add(for_people(ref));
  rows.finish();
  session.streams().print(page.take());
  return ExitStatus::done;
}

std::string undo_command(const Session& session, const Table& table, const RefChange& change) {
  if (change.before == change.after) return {};
  if (!change.before) return command_line(session, {"ref", "drop", table.name.text, change.name});
  const SnapshotRef& ref = *change.before;
  std::vector<std::string> words = {"ref", change.after ? "replace" : "create", table.name.text, change.name,
                                    change.after ? "--clear-retention" : fmt::format("--{}", ref.type())};
  const auto add = [&](const char* flag, std::optional<std::int64_t> number, std::string_view unit) {
    if (number) words.append_range(std::array<std::string, 2>{flag, fmt::format("{}{}", *number, unit)});
  };
  if (change.name != main_branch) add("--at", ref.snapshot_id, "");
  add("--max-ref-age", ref.max_ref_age_ms, "ms");
  add("--max-snapshot-age", ref.max_snapshot_age_ms, "ms");
  add("--min-snapshots-to-keep", ref.min_snapshots_to_keep, "");
  return command_line(session, std::move(words));
}

/// The age runs from the snapshot, not from now, which surprises those who tag an old one.
void warn_if_already_expired(const Session& session, const TableMetadata& table, const RefChange& change) {
  if (!change.after || !change.after->max_ref_age_ms || change.name == main_branch) return;
  const Snapshot* snapshot = table.find_snapshot(change.after->snapshot_id);
  if (snapshot == nullptr || session.now_ms() - snapshot->timestamp_ms <= *change.after->max_ref_age_ms)
    return;
  session.access().events.warn(
      fmt::format("the snapshot is already {} old, so the next expiry will drop '{}'",
                  format_duration(session.now_ms() - snapshot->timestamp_ms), change.name));
}

RefRequest read_request(const RefFlags& options) {
  static const std::vector<std::string> actions = {"create", "replace",      "drop",
                                                   "list",   "fast-forward", "cherry-pick"};
  const auto action = std::ranges::find(actions, options.action);
  if (action == actions.end()) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not something that `ref` does", options.action),
                suggest_one_of(options.action, actions));
  }
  RefRequest request = options.request;
  request.action = static_cast<RefAction>(action - actions.begin());
  if (options.branch || options.tag) request.is_branch = options.branch;
  if (request.name.empty()) throw Error(ErrorKind::usage, "NAME is required", "See `icekeel ref --help`.");
  if (request.action == RefAction::drop && options.says_where_or_how_long())
    throw Error(ErrorKind::usage, "`ref drop` takes no --at and no retention", "Leave them out.");
  return request;
}

ExitStatus fast_forward(const Table& table, const std::string& branch, const std::string& to,
                        Session& session) {
  const RefChange planned = plan_fast_forward(table.metadata, branch, to);
  check_sink_reaches(table, planned);
  Intent change{.table = table.name,
                .action = "ref",
                .effects = describe(planned),
                .details = {{"ref", ref_json(table.metadata, branch, planned.after)},
                            {"previous_ref", ref_json(table.metadata, branch, planned.before)}}};
  if (planned.before && planned.before != planned.after) {
    change.undo = branch == main_branch ? command_line(session, {"rollback", table.name.text, "--to",
                                                                 std::to_string(planned.before->snapshot_id)})
                                        : undo_command(session, table, planned);
  }
  if (const auto status = stop_if_dry_run(session, change)) return *status;
  const InterruptGuard guard;
  return report_commit(session, change, change_ref(table, planned, commit_context(session)));
}

ExitStatus cherry_pick(const Table& table, const std::string& source, const std::string& onto,
                       Session& session) {
  const Snapshot* picked = resolve_ref(table.metadata, source);
  const auto head = table.metadata.refs.find(onto);
  if (picked != nullptr && head != table.metadata.refs.end() && picked->parent_id == head->second.snapshot_id)
    return fast_forward(table, onto, source, session);
  const CherryPick pick = plan_cherry_pick(table, source, onto, session.resources().workers);
  const Intent change{
      .table = table.name,
      .action = "ref",
      .effects = {fmt::format("add to {} the {} of snapshot {}", onto,
                              counted(std::ssize(pick.change.added), "data file"), pick.source_id)},
      .details = {{"branch", onto}, {"source_snapshot_id", std::to_string(pick.source_id)}}};
  if (const auto status = stop_if_dry_run(session, change)) return *status;
  const InterruptGuard guard;
  NewFiles files(table);
  return report_commit(session, change, commit_snapshot(table, pick.change, files, commit_context(session)));
}

ExitStatus publish(const RefFlags& options, Session& session) {
  const bool is_pick = options.action == "cherry-pick";
  if (options.request.name.empty() || options.says_where_or_how_long() || options.tag ||
      options.to.empty() != is_pick || (!is_pick && !options.onto.empty())) {
    throw Error(ErrorKind::usage,
                fmt::format("`ref {}` takes {}", options.action,
                            is_pick ? "TABLE REF [--onto BRANCH]" : "TABLE BRANCH --to REF"),
                "See `icekeel ref --help`.");
  }
  const Table table = load_table_to_change(session, options.table);
  return is_pick ? cherry_pick(table, options.request.name,
                               options.onto.empty() ? std::string(main_branch) : options.onto, session)
                 : fast_forward(table, options.request.name, options.to, session);
}

ExitStatus run_ref(const RefFlags& options, Session& session) {
  if (options.action == "fast-forward" || options.action == "cherry-pick") return publish(options, session);
  if (!(options.to + options.onto).empty())
    throw Error(ErrorKind::usage, "--to is for fast-forward, and --onto for cherry-pick",
                "To point a ref somewhere, use --at.");
  if (options.branch && options.tag)
    throw Error(ErrorKind::usage, "--branch and --tag exclude each other", "Pass one of them.");
  if (options.action == "list") return list_refs(options, session);
  const RefRequest request = read_request(options);
  const Table table = load_table_to_change(session, options.table);
  const RefChange planned = plan_ref_change(table.metadata, request);
  warn_if_already_expired(session, table.metadata, planned);
  const Intent change{.table = table.name,
                      .action = "ref",
                      .effects = describe(planned),
                      .details = {{"ref", ref_json(table.metadata, planned.name, planned.after)},
                                  {"previous_ref", ref_json(table.metadata, planned.name, planned.before)}},
                      .undo = undo_command(session, table, planned)};
  if (const auto status = stop_if_dry_run(session, change)) return *status;
  const InterruptGuard guard;
  return report_commit(session, change, change_ref(table, planned, commit_context(session)));
}

Runner declare_ref(Flags& flags) {
  auto options = std::make_shared<RefFlags>();
  RefRequest& request = options->request;
  flags.argument("ACTION", options->action, /*required=*/true,
                 "list, create, replace, drop, fast-forward or cherry-pick");
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("NAME", request.name, /*required=*/false,
                 "The branch or tag; for cherry-pick, also a snapshot id");
  flags.text("--to", "REF", options->to, "With fast-forward: the descendant to move the branch to");
  flags.text("--onto", "BRANCH", options->onto,
             "With cherry-pick: the branch that gets the rows. Default: main");
  flags.toggle("--branch", options->branch, "It is a branch, which takes commits");
  flags.toggle("--tag", options->tag, "It is a tag, which names one snapshot");
  flags.text("--at", "REF", request.at, "The snapshot id, branch, tag or instant to point at. Default: main");
  flags.age("--max-ref-age", request.max_ref_age_ms, "Let an expiry drop it once its snapshot is this old");
  flags.age("--max-snapshot-age", request.max_snapshot_age_ms, "Keep a branch's snapshots for this long");
  flags.count("--min-snapshots-to-keep", 1, request.min_snapshots_to_keep, "Keep this many, however old");
  flags.toggle("--clear-retention", request.clears_retention, "With replace: drop the limits not given");
  return [options](Session& session) { return run_ref(*options, session); };
}

}  // namespace

Command ref_command() {
  return {"ref", "List and change a table's branches and tags, and publish a branch",
          "  icekeel ref list db.events\n"
          "  icekeel ref create db.events q4-close --tag --at 2026-01-01 --max-ref-age 365d\n"
          "  icekeel ref create db.events audit --branch --min-snapshots-to-keep 10\n"
          "  icekeel ref replace db.events audit --at main\n"
          "  icekeel ref fast-forward db.events main --to audit\n"
          "  icekeel ref cherry-pick db.events audit\n"
          "  icekeel ref drop db.events audit",
          declare_ref};
}

}  // namespace icekeel
