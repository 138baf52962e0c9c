#include "cli/confirm.h"

#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/text.h"

namespace icekeel::cli {
namespace {

Error unconfirmed_error(bool was_asked) {
  if (was_asked) return {ErrorKind::usage, "not confirmed, so nothing changed"};
  return {ErrorKind::usage, "nothing changed: there is no terminal to ask on",
          "Pass --yes to go ahead, or --dry-run only to look."};
}

}  // namespace

bool can_ask() {
  return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0;
}

bool ask_to_go_ahead(Session& session, const std::string& preamble) {
  session.streams().print("");  // Clears any progress bar.
  session.streams().flush();
  std::fputs((preamble + "Go ahead? [y/N] ").c_str(), stderr);
  std::array<char, 64> line{};
  if (std::fgets(line.data(), line.size(), stdin) == nullptr) return false;
  const std::string answer = lowercase(trim(line.data()));
  return answer == "y" || answer == "yes";
}

bool confirm(Session& session, const Preview& preview, const std::optional<table::TableName>& table) {
  terminal::Streams& streams = session.streams();
  const bool asks = !session.is_dry_run() && !session.is_confirmed() && can_ask();
  if (!asks && !session.wants_json()) streams.print(preview(streams.screen()));
  if (session.is_dry_run()) return false;
  if (asks ? ask_to_go_ahead(session,
                             preview(streams.is_interactive() ? streams.screen() : terminal::Screen()))
           : session.is_confirmed()) {
    session.defer_interrupts();
    return true;
  }
  session.report({table, unconfirmed_error(asks)}, asks ? ExitStatus::failed : ExitStatus::wrong_usage);
  return false;
}

}  // namespace icekeel::cli
