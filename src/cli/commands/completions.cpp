#include "base/json/json.h"
#include "cli/command.h"
#include "cli/reference/reference.h"

namespace icekeel::cli {
namespace {

Runner declare_completions(Flags& flags) {
  auto shell = std::make_shared<std::string>();
  flags.argument("SHELL", *shell, /*required=*/true, "bash, zsh or fish");
  return [shell, flags](Session& session) {
    const std::string script = completion_script(flags.reference(), *shell);
    session.wants_json() ? session.finish_json({{"text", script}}) : session.streams().print(script);
    return;
  };
}

}  // namespace

Command completions_command() {
  return {"completions", "Print a shell's completions for icekeel",
          "  source <(icekeel completions bash)\n"
          "  icekeel completions fish > ~/.config/fish/completions/icekeel.fish",
          declare_completions};
}

}  // namespace icekeel::cli
