#include "cli/program.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>

#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/other_names.h"
#include "io/draft_file.h"
#include "io/http/ca_bundle.h"
#include "io/local_store.h"
#include "telemetry/metrics_file.h"
#include "telemetry/tracing.h"

namespace icekeel::cli {
namespace {

constexpr std::string_view program_examples =
    "  icekeel demo                             make sample tables, and diagnose them\n"
    "  icekeel doctor ./warehouse/db/events     diagnose one table, with no catalog\n"
    "  icekeel doctor -c prod                   every table of a catalog from .pyiceberg.yaml\n"
    "  icekeel fix db.events                    show the plan, ask, and carry it out\n"
    "  icekeel plan db.events --for spark       the plan, as statements for Spark\n"
    "  icekeel COMMAND --help                   more about one command\n"
    "  icekeel --version";

Properties read_environment() {
  Properties environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view entry = *variable;
    if (const auto equals = entry.find('='); equals != std::string_view::npos) {
      environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return environment;
}

/// Leaves examples as they were written, and each option to one line.
class HelpFormatter final : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(30);
    right_column_width(70);
    long_option_alignment_ratio(0.2F);
    label("POSITIONALS", "Arguments");
    label("SUBCOMMAND", "COMMAND");
    enable_description_formatting(false);
    enable_footer_formatting(false);
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->nonpositional() && option->get_type_size() != 0 && !option->get_type_name().empty()
               ? " " + option->get_type_name()
               : "";
  }

  std::string make_group(std::string group, bool is_positional,
                         std::vector<const CLI::Option*> options) const override {
    // CLI11 repeats the program's --help and --version under each command.
    std::erase_if(options, [](const CLI::Option* option) {
      return option->get_name() == "--help" || option->get_name() == "--version";
    });
    return options.empty() ? "" : Formatter::make_group(std::move(group), is_positional, std::move(options));
  }

  /// Ends each command's options with those that every command takes.
  std::string make_subcommands(const CLI::App* app, CLI::AppFormatMode mode) const override {
    if (app->get_parent() == nullptr) return Formatter::make_subcommands(app, mode);
    const auto is_global = [](const CLI::Option* option) { return option->get_group() == global_group; };
    return make_group(std::string(global_group), /*is_positional=*/false,
                      app->get_parent()->get_options(is_global));
  }
};

/// The arguments after the program's name, with those of a final `--arguments-from FILE` in its place.
std::vector<std::string> read_arguments(std::vector<std::string> arguments) {
  if (arguments.size() < 2 || arguments[arguments.size() - 2] != "--arguments-from") return arguments;
  const std::string path = arguments.back();
  arguments.resize(arguments.size() - 2);
  const std::string text =
      in_file("--arguments-from", path, [&] { return io::make_local_store()->read(path, gib); });
  if (!text.empty() && text.back() != '\0')
    throw Error(ErrorKind::usage, "--arguments-from: the last argument does not end in NUL",
                "Write them with: printf '%s\\0' ARGUMENT...");
  for (std::size_t start = 0; start < text.size(); start += arguments.back().size() + 1)
    arguments.emplace_back(&text[start]);
  return arguments;
}

class Program {
 public:
  Program()
      : app_("icekeel says what is wrong with your Apache Iceberg tables, and why, and repairs it.",
             "icekeel") {
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.fallthrough()->allow_extras()->require_subcommand(0, 1);
    app_.option_defaults()->group("Options");
    app_.set_help_flag("-h,--help", "Print this help");
    app_.set_version_flag("--version", "icekeel " ICEKEEL_VERSION, "Print the version");
    app_.footer(fmt::format("Examples:\n{}", program_examples));
    Flags global_flags(app_, std::string(global_group));
    options_.declare(global_flags);
    add_commands("Look",
                 {ls_command(), doctor_command(), inspect_command(), check_command(), scan_command(),
                  sql_command(), diff_command(), changes_command(), lint_command(), console_command()});
    add_commands("Repair", {plan_command(), apply_command(), fix_command(), receipts_command(),
                            compact_command(), compact_deletes_command(), compact_manifests_command(),
                            layout_command(), analyze_command(), expire_rows_command(), expire_command(),
                            orphans_command(), quarantine_command(), rollback_command(), revert_command()});
    add_commands("Write",
                 {demo_command(), lab_command(), create_command(), register_command(), rename_command(),
                  drop_command(), claim_command(), adopt_command(), load_command(), merge_command(),
                  bookmark_command(), cursor_command(), delete_command(), update_command(), alter_command(),
                  ref_command(), upgrade_command(), replicate_command()});
    add_commands("Advise", {advise_command(), explain_command(), approve_command(), mcp_command()});
    add_commands("Operate", {metrics_command(), serve_command(), worker_command(), iam_command()});
    add_commands("Help", {completions_command(), manual_command()});
  }

  ExitStatus run(std::span<char*> typed) {
    std::vector<std::string> arguments(typed.begin(), typed.end());
    const Properties environment = read_environment();
    io::default_to_system_ca_file();
    try {
      arguments = read_arguments(arguments);
      if (const auto status = parse(arguments)) return *status;
      Session session(options_, environment);
      return run_observed(session);
    } catch (const std::exception&) {
      // The flags may not have been read, so look for the one that promises JSON.
      const bool wants_json = std::ranges::contains(arguments, "--json");
      Session session({.log_format = options_.log_format == "json" ? "json" : "text", .json = wants_json},
                      environment);
      return fail(session, current_error());
    }
  }

 private:
  void add_commands(const std::string& group, std::initializer_list<Command> commands) {
    for (const Command& command : commands) {
      CLI::App* parser = app_.add_subcommand(std::string(command.name), std::string(command.summary));
      parser->group(group)->footer(fmt::format("Examples:\n{}", command.examples));
      Flags flags(*parser);
      runners_[parser] = command.declare(flags);
    }
  }

  /// Returns an exit status if there is no command to run.
  std::optional<ExitStatus> parse(const std::vector<std::string>& arguments) {
    try {
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& help_or_version) {
      app_.exit(help_or_version);
      return ExitStatus::done;
    } catch (const CLI::ParseError& error) {
      refuse_extras();
      throw Error(ErrorKind::usage, error.what(), see_help());
    }
    refuse_extras();
    if (!options_.arguments_file.empty())
      throw Error(ErrorKind::usage, "--arguments-from is not the last option",
                  "Put it at the end, with a space before its file.");
    if (chosen() != nullptr) return std::nullopt;
    std::cerr << app_.help();
    return ExitStatus::wrong_usage;
  }

  const CLI::App* chosen() const {
    return app_.get_subcommands().empty() ? nullptr : app_.get_subcommands().front();
  }

  std::string see_help() const {
    return fmt::format("See `icekeel {}--help`.", chosen() != nullptr ? chosen()->get_name() + " " : "");
  }

  void refuse_extras() const {
    std::vector<std::string> extras = app_.remaining(/*recurse=*/true);
    std::erase(extras, "--");
    if (extras.empty()) return;
    const bool is_flag = extras.front().starts_with('-');
    // What follows an equals sign may be a secret.
    const std::string word = extras.front().substr(0, extras.front().find('='));
    std::vector<std::string> known;
    for (const CLI::App* parser : {&app_, chosen()}) {
      if (parser == nullptr || !is_flag) continue;
      for (const CLI::Option* option : parser->get_options()) known.push_back(option->get_name());
    }
    if (!is_flag && chosen() == nullptr) {
      for (const CLI::App* command : app_.get_subcommands(nullptr)) known.push_back(command->get_name());
    }
    const auto pointer = chosen() == nullptr ? command_for_other_name(word) : std::nullopt;
    const std::string suggestion = pointer.value_or(did_you_mean(word, known));
    const std::string_view kind = is_flag               ? "unknown option"
                                  : chosen() == nullptr ? "unknown command"
                                                        : "unexpected argument";
    throw Error(ErrorKind::usage, fmt::format("{} '{}'", kind, word),
                suggestion.empty() ? see_help() : suggestion);
  }

  ExitStatus run_observed(Session& session) {
    const std::string& name = chosen()->get_name();
    const auto tracing = telemetry::start_tracing(session.access().environment, name == "serve" ? "" : name);
    const std::string& path = session.metrics_out();
    if (path.empty() || name == "metrics" || name == "serve") return run_command(session);
    {
      const io::DraftFile tried_before_any_change(path, "the metrics");
    }
    const auto counters = telemetry::ActivityCounters::start(/*keeps_sources=*/true);
    const ExitStatus status = run_command(session);
    try {
      telemetry::write_run_metrics(session.engine(), *counters, path);
    } catch (const Error& error) {
      // The exit status must still report what happened to the tables.
      session.access().events.warn(fmt::format("--metrics-out: {}", error.what()));
    }
    return status;
  }

  ExitStatus run_command(Session& session) {
    try {
      const StopScope stop(interrupt_token());
      runners_.at(chosen())(session);
      session.streams().flush();
      return session.status();
    } catch (const std::exception&) {
      return fail(session, current_error());
    }
  }

  static ExitStatus fail(Session& session, const Error& error) {
    session.change_receipt().fail(error);
    session.report({.error = error}, exit_status(error));
    if (session.wants_json()) session.finish_json(Json::object());
    return session.status();
  }

  CLI::App app_;
  GlobalOptions options_;
  std::map<const CLI::App*, Runner> runners_;
};

}  // namespace

const char* program_version() {
  return ICEKEEL_VERSION;
}

int run_program(int count, char** arguments) noexcept {
  try {
    return std::to_underlying(Program().run(std::span(arguments, count).subspan(std::min(count, 1))));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());  // NOLINT(modernize-use-std-print): it could throw.
    return std::to_underlying(ExitStatus::failed);
  }
}

}  // namespace icekeel::cli
