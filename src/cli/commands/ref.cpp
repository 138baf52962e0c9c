#include <algorithm>

#include "base/text.h"
#include "cli/run_change.h"
#include "engine/changes/refs.h"
#include "table/select.h"
#include "terminal/rows_text.h"

namespace icekeel::cli {
namespace {

struct RefFlags {
  std::string action;
  std::string table;
  bool branch = false;
  bool tag = false;
  edit::RefRequest request;
  std::string to;
  std::string onto;

  bool says_where_or_how_long() const {
    return !request.at.empty() || request.clears_retention || request.max_ref_age_ms ||
           request.max_snapshot_age_ms || request.min_snapshots_to_keep;
  }
};

/// Returns the ref with its ages in words.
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

void list_refs(const RefFlags& options, Session& session) {
  if (!options.request.name.empty() || options.says_where_or_how_long())
    throw Error(ErrorKind::usage, "`ref list` takes only a table, and --branch or --tag");
  const table::Table table =
      table::load_table(table::select_table(session.access(), options.table), session.access());
  Json refs = Json::array();
  for (const auto& [name, ref] : table.metadata.refs) {
    if (!(ref.is_branch ? options.tag : options.branch))
      refs.push_back(engine::ref_json(table.metadata, name, ref));
  }
  if (session.wants_json()) {
    session.finish_json(
        {{"catalog", or_null(table.name.catalog)}, {"table", table.name.text}, {"refs", refs}});
    return;
  }
  terminal::Page page(session.streams().screen());
  terminal::RowsText rows(page, /*vertical=*/false);
  for (const Json& ref : refs) rows.add(for_people(ref));
  rows.finish();
  session.streams().print(page.take());
}

edit::RefRequest read_request(const RefFlags& options) {
  static const std::vector<std::string> actions = {"create", "replace",      "drop",
                                                   "list",   "fast-forward", "cherry-pick"};
  const auto action = std::ranges::find(actions, options.action);
  if (action == actions.end()) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not something that `ref` does", options.action),
                suggest_one_of(options.action, actions));
  }
  edit::RefRequest request = options.request;
  request.action = static_cast<edit::RefAction>(action - actions.begin());
  if (options.branch || options.tag) request.is_branch = options.branch;
  if (request.name.empty()) throw Error(ErrorKind::usage, "NAME is required", "See `icekeel ref --help`.");
  if (request.action == edit::RefAction::drop && options.says_where_or_how_long())
    throw Error(ErrorKind::usage, "`ref drop` takes no --at and no retention", "Leave them out.");
  return request;
}

void publish(const RefFlags& options, Session& session) {
  const bool is_pick = options.action == "cherry-pick";
  if (options.request.name.empty() || options.says_where_or_how_long() || options.tag ||
      options.to.empty() != is_pick || (!is_pick && !options.onto.empty())) {
    throw Error(ErrorKind::usage,
                fmt::format("`ref {}` takes {}", options.action,
                            is_pick ? "TABLE REF [--onto BRANCH]" : "TABLE BRANCH --to REF"),
                "See `icekeel ref --help`.");
  }
  const std::string& name = options.request.name;
  const std::string onto = options.onto.empty() ? std::string(main_branch) : options.onto;
  report_change(session, is_pick ? engine::cherry_pick_snapshot(session.engine(), options.table, name, onto,
                                                                approver_of(session))
                                 : engine::fast_forward_branch(session.engine(), options.table, name,
                                                               options.to, approver_of(session)));
}

void run_ref(const RefFlags& options, Session& session) {
  if (options.action == "fast-forward" || options.action == "cherry-pick") return publish(options, session);
  if (!(options.to + options.onto).empty())
    throw Error(ErrorKind::usage, "--to is for fast-forward, and --onto for cherry-pick",
                "To point a ref somewhere, use --at.");
  if (options.branch && options.tag)
    throw Error(ErrorKind::usage, "--branch and --tag exclude each other", "Pass one of them.");
  if (options.action == "list") return list_refs(options, session);
  report_change(session, engine::edit_ref(session.engine(), options.table, read_request(options),
                                          approver_of(session)));
}

Runner declare_ref(Flags& flags) {
  auto options = std::make_shared<RefFlags>();
  edit::RefRequest& request = options->request;
  flags.argument("ACTION", options->action, /*required=*/true,
                 "list, create, replace, drop, fast-forward or cherry-pick");
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("NAME", request.name, /*required=*/false,
                 "The branch or tag; for cherry-pick, also a snapshot id");
  flags.text("--to", "REF", options->to, "With fast-forward: the descendant to move the branch to");
  flags.text("--onto", "BRANCH", options->onto,
             "With cherry-pick: the branch that gets the rows. Default: main");
  flags.toggle("--branch", options->branch, "The ref is a branch, which takes commits");
  flags.toggle("--tag", options->tag, "The ref is a tag, which names one snapshot");
  flags.text("--at", "REF", request.at, "The snapshot id, branch, tag or instant to point at. Default: main");
  flags.age("--max-ref-age", request.max_ref_age_ms, "Let expiry drop the ref once its snapshot is this old");
  flags.age("--max-snapshot-age", request.max_snapshot_age_ms, "Keep a branch's snapshots for this long");
  flags.count("--min-snapshots-to-keep", 1, request.min_snapshots_to_keep,
              "Keep this many of a branch's snapshots, however old");
  flags.toggle("--clear-retention", request.clears_retention,
               "With replace: clear the retention settings that are not given");
  return [options](Session& session) { run_ref(*options, session); };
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

}  // namespace icekeel::cli
