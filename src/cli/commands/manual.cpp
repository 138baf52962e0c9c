#include "base/json/json.h"
#include "cli/command.h"
#include "cli/reference/reference.h"

namespace icekeel::cli {
namespace {

Runner declare_manual(Flags& flags) {
  return [flags](Session& session) {
    const ProgramReference reference = flags.reference();
    if (!session.wants_json()) return session.streams().print(man_page(reference));
    Json commands = Json::array();
    for (const CommandReference& command : reference.commands) commands.push_back(to_json(command));
    session.finish_json({{"text", man_page(reference)},
                         {"program", to_json(reference.program)},
                         {"commands", std::move(commands)}});
  };
}

}  // namespace

Command manual_command() {
  return {"manual", "Print the man page", "  icekeel manual | man -l -", declare_manual};
}

}  // namespace icekeel::cli
