#include <fmt/format.h>

#include "base/text.h"
#include "cli/reference/reference.h"

namespace icekeel::cli {
namespace {

constexpr std::string_view exit_statuses =
    ".SH EXIT STATUS\n"
    ".IP 0\nDone.\n"
    ".IP 1\nFailed, wholly or for some tables.\n"
    ".IP 2\nWrong usage.\n"
    ".IP 3\nA check found a problem.\n"
    ".IP 4\nThe outcome of a commit is unknown.\n"
    ".IP 5\nLost to another writer; safe to run again.\n";

/// One line of text, which cannot be taken for a request to roff, and whose dashes and quotes can be pasted.
std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string flag_list(const CommandReference& command) {
  std::string list;
  for (const FlagReference& flag : command.flags) {
    const std::string value = flag.value_name.empty() || flag.is_argument()
                                  ? ""
                                  : fmt::format(" \\fI{}\\fR", roff(flag.value_name));
    list += fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(join(flag.names, ", ")), value, roff(flag.help));
  }
  return list;
}

std::string examples(const CommandReference& command) {
  std::string lines = ".PP\n.nf\n";
  for (const std::string& line : split(command.examples, '\n')) lines += roff(line) + "\n";
  return lines + ".fi\n";
}

}  // namespace

std::string man_page(const ProgramReference& reference) {
  std::string page = fmt::format(
      ".TH ICEKEEL 1 \"\" \"{}\"\n"
      ".SH NAME\nicekeel \\- diagnose and repair Apache Iceberg tables\n"
      ".SH SYNOPSIS\n.B icekeel\n.I COMMAND\n[\\fIOPTIONS\\fR]\n"
      ".SH DESCRIPTION\n{}\n{}.SH OPTIONS\nThese may come before or after any command.\n{}.SH COMMANDS\n",
      reference.version, roff(reference.program.summary), examples(reference.program),
      flag_list(reference.program));
  for (const CommandReference& command : reference.commands)
    page += fmt::format(".SS {}\n{}\n{}{}", roff(command.name), roff(command.summary + "."),
                        flag_list(command), examples(command));
  return page + std::string(exit_statuses);
}

}  // namespace icekeel::cli
