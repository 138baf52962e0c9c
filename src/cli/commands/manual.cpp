#include "base/json/json.h"
#include "cli/command.h"
#include "cli/reference/reference.h"

namespace icekeel::cli {
namespace {

Runner declare_manual(Flags& flags) {
  return [flags](Session& session) {
    const std::string page = man_page(flags.reference());
    session.wants_json() ? session.finish_json({{"text", page}}) : session.streams().print(page);
    return;
  };
}

}  // namespace

Command manual_command() {
  return {"manual", "Print the man page", "  icekeel manual | man -l -", declare_manual};
}

}  // namespace icekeel::cli
