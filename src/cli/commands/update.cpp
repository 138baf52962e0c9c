#include <memory>

#include "base/text.h"
#include "cli/flags/statement_flags.h"

namespace icekeel::cli {
namespace {

struct UpdateFlags {
  StatementFlags statement;
  std::vector<std::string> assignments;
};

void run_update(const UpdateFlags& flags, Session& session) {
  if (flags.assignments.empty()) {
    throw Error(ErrorKind::usage, "--set is required",
                "Say what changes, such as: --set \"status = 'closed'\".");
  }
  // The newline ends any SQL comment in an assignment.
  run_statement_command(flags.statement, join(flags.assignments, "\n, "), session);
}

Runner declare_update(Flags& flags) {
  auto update = std::make_shared<UpdateFlags>();
  flags.texts("--set", "COLUMN=EXPR", update->assignments,
              "A column's new value, as SQL over the old row; repeatable");
  update->statement.declare(flags);
  return [update](Session& session) { run_update(*update, session); };
}

}  // namespace

Command update_command() {
  return {
      "update", "Change the rows that match a condition",
      "  icekeel update db.orders --set \"status = 'closed'\" --where \"id IN (7, 9)\"\n"
      "  icekeel update db.orders --set \"total = total * 1.1\" --set \"address.zip = NULL\" --where true\n"
      "  icekeel update db.users --set \"email = md5(email)\" --where \"country = 'DE'\" --dry-run",
      declare_update};
}

}  // namespace icekeel::cli
