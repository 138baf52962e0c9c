#pragma once

#include <functional>
#include <string_view>

#include "cli/flags/flags.h"
#include "cli/session.h"

namespace icekeel::cli {

/// Runs a command with the values that its flags were given. The session gathers its exit status.
using Runner = std::function<void(Session&)>;

/// A subcommand, with its help.
struct Command {
  std::string_view name;
  std::string_view summary;
  /// Lines for the end of its help.
  std::string_view examples;
  Runner (*declare)(Flags& flags);
};

// One file each, in commands/.
Command ls_command();
Command doctor_command();
Command inspect_command();
Command scan_command();
Command sql_command();
Command diff_command();
Command changes_command();
Command lint_command();
Command console_command();
Command check_command();
Command plan_command();
Command apply_command();
Command fix_command();
Command receipts_command();
Command compact_command();
Command compact_deletes_command();
Command compact_manifests_command();
Command layout_command();
Command analyze_command();
Command expire_rows_command();
Command expire_command();
Command orphans_command();
Command quarantine_command();
Command rollback_command();
Command revert_command();
Command demo_command();
Command lab_command();
Command create_command();
Command register_command();
Command rename_command();
Command drop_command();
Command claim_command();
Command adopt_command();
Command load_command();
Command merge_command();
Command bookmark_command();
Command cursor_command();
Command upgrade_command();
Command replicate_command();
Command delete_command();
Command update_command();
Command alter_command();
Command ref_command();
Command advise_command();
Command explain_command();
Command approve_command();
Command mcp_command();
Command metrics_command();
Command serve_command();
Command worker_command();
Command iam_command();
Command completions_command();
Command manual_command();

}  // namespace icekeel::cli
