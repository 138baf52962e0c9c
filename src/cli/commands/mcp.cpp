#include "advisor/mcp.h"

#include <cstdio>

#include "base/cancellation.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/describe.h"
#include "cli/command.h"
#include "cli/flags/tool_flags.h"
#include "cli/program.h"

namespace icekeel::cli {
namespace {

/// Reads one line. An oversized line is truncated to just over the limit, so that it is still rejected.
std::optional<std::string> read_message() {
  std::string line;
  int byte = 0;
  while ((byte = std::getchar()) != EOF && byte != '\n') {
    if (line.size() <= advisor::max_mcp_message_bytes) line += static_cast<char>(byte);
  }
  return byte == EOF && line.empty() ? std::nullopt : std::optional(line);
}

void run_mcp(const ToolFlags& flags, Session& session) {
  // A catalog that is not configured is refused now, while a person can still see why.
  if (flags.analysis.tables.empty()) catalog::describe_catalog(session.access());
  advisor::Toolbox toolbox(flags.backend(session), advisor::open_gate(session.engine(), "mcp"),
                           advisor::Mode::remediate, flags.redacts);
  for (auto line = read_message(); line; line = read_message()) {
    const Json reply = trim(*line).empty() ? Json() : advisor::answer_mcp(toolbox, *line, program_version());
    if (!reply.is_null()) session.streams().print(to_text(reply) + "\n");
    for (const auto& [table, error] : toolbox.take_failures())
      session.streams().report(error, without_secrets(table.text));
    session.streams().flush();
    check_cancelled();
  }
}

Runner declare_mcp(Flags& flags) {
  auto options = std::make_shared<ToolFlags>();
  options->declare(flags);
  return [options](Session& session) { run_mcp(*options, session); };
}

}  // namespace

Command mcp_command() {
  return {"mcp", "Serve the advisor's tools to an MCP client, on standard input and output",
          "  icekeel mcp -c prod --redact\n"
          "  icekeel mcp -c prod 'sales.*' --allow-execute",
          declare_mcp};
}

}  // namespace icekeel::cli
