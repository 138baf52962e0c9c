#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/interrupt.h"
#include "base/secrets.h"
#include "cli/command.h"
#include "console/demo/demo.h"
#include "console/screen/clipboard.h"
#include "console/screen/terminal.h"

namespace icekeel::cli {
namespace {

struct ConsoleFlags {
  bool is_demo = false;
  std::vector<std::string> regions;
  console::AthenaSettings athena;
};

/// A new folder in TMPDIR, for as long as the result is kept.
std::shared_ptr<const std::string> make_scratch_folder() {
  std::string path = std::filesystem::temp_directory_path() / "icekeel-console-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr)
    throw Error(ErrorKind::io, fmt::format("{} cannot be made", path),
                "Set TMPDIR to a folder that can be written.");
  const auto remove = [](const std::string* own) {
    std::error_code ignored;
    std::filesystem::remove_all(*own, ignored);
    delete own;
  };
  return {new std::string(path), remove};
}

/// Quitting has asked Athena to stop the running queries, so wait for those requests.
void await_athena(const Events& events) {
  for (int waits = 0; console::running_athena_queries() > 0 && waits < 100; ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  if (console::running_athena_queries() > 0)
    events.warn("an Athena query may still be running; its workgroup's history shows it");
}

void show_console(const ConsoleFlags& flags, Session& session) {
  const InterruptGuard guard;
  // Lower layers send warnings from other threads, which must not write over the screen.
  const console::Background background;
  const auto say = std::make_shared<std::function<void(std::string)>>();
  const Events events{.warn = [=](std::string_view message) {
    background.post([say, text = without_secrets(std::string(message))] { (*say)(text); });
  }};
  const engine::Engine engine = session.engine().with_events(events);
  if (flags.is_demo) session.streams().hint("Making sample tables…");
  const auto folder = flags.is_demo ? make_scratch_folder() : nullptr;
  console::Console console(
      folder ? console::make_demo_sources(*folder, engine) : console::find_sources(engine, flags.regions),
      background, console::system_clipboard(engine.access().environment), flags.athena);
  *say = [&](std::string message) { console.say(std::move(message)); };
  console::run_on_terminal(console, session.streams().screen().color);
  *say = session.access().events.warn;
  await_athena(session.access().events);
  background.deliver();
}

void run_console(const ConsoleFlags& flags, Session& session) {
  const bool is_dumb = find_property(session.access().environment, "TERM") == "dumb";
  if (session.wants_json() || is_dumb || ::isatty(STDIN_FILENO) == 0 || !session.streams().is_interactive()) {
    throw Error(ErrorKind::usage, "the console needs a terminal",
                "For a script, see `icekeel ls`, `doctor` and `inspect`, which take --json.");
  }

  try {
    show_console(flags, session);
  } catch (const std::exception&) {
    const Error error = current_error();
    session.report({.error = error}, exit_status(error));
  }
  // Threads that wait on a store may still be using the session, and must not be waited for.
  io::trim_cache(session.engine().cache());
  end_if_interrupted();
  std::fflush(nullptr);
  std::_Exit(std::to_underlying(session.status()));
}

Runner declare_console(Flags& flags) {
  auto options = std::make_shared<ConsoleFlags>();
  flags.toggle("--demo", options->is_demo, "Sample tables, jobs and crawlers, which need no account");
  flags.list("--regions", "A,B", options->regions,
             "Also list Glue in each of these regions, for every AWS profile");
  flags.text("--workgroup", "NAME", options->athena.workgroup,
             "The workgroup for Athena queries. Default: primary");
  flags.text("--athena-output", "URI", options->athena.output_location,
             "Where Athena puts results, if the workgroup does not say");
  return [options](Session& session) { run_console(*options, session); };
}

}  // namespace

Command console_command() {
  return {"console", "Browse catalogs, tables, Glue jobs and crawlers in the terminal",
          "  icekeel console --demo\n"
          "  icekeel console -c prod\n"
          "  icekeel console --profile data --regions us-east-1,eu-west-1 --workgroup analysts",
          declare_console};
}

}  // namespace icekeel::cli
