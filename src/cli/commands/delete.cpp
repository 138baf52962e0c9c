#include <memory>

#include "cli/flags/statement_flags.h"

namespace icekeel::cli {
namespace {

Runner declare_delete(Flags& flags) {
  auto statement = std::make_shared<StatementFlags>();
  statement->declare(flags);
  flags.toggle("--erase", statement->erases,
               "Rewrite every file that stores the rows, and report what else still holds them");
  return [statement](Session& session) { run_statement_command(*statement, std::nullopt, session); };
}

}  // namespace

Command delete_command() {
  return {"delete", "Delete the rows that match a condition",
          "  icekeel delete db.events --where \"customer_id = 42\" --dry-run\n"
          "  icekeel delete db.events --where \"customer_id = 42\" --erase\n"
          "  icekeel delete db.events --where \"ts < '2025-01-01'\" --yes\n"
          "  icekeel delete db.events --where \"lower(email) LIKE '%@test.example'\" --mode merge-on-read",
          declare_delete};
}

}  // namespace icekeel::cli
