#include "cli/flags/flags.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reference/reference.h"

namespace icekeel::cli {
namespace {

using NumberParser = std::function<std::optional<std::int64_t>(std::string_view)>;

CLI::Option* add_number(CLI::App& app, const std::string& name, std::optional<std::int64_t>& target,
                        NumberParser parse, std::string expected, const std::string& help) {
  const auto store = [&target, name, parse = std::move(parse),
                      expected = std::move(expected)](const std::string& text) {
    target = parse(text);
    if (!target)
      throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not valid", name, text),
                  fmt::format("It takes {}.", expected));
  };
  return app.add_option_function<std::string>(name, store, help)->take_last();
}

/// A command's own flag may not be repeated, so that one of two conditions is never silently dropped. Global
/// options may be repeated, so that they can override those in a shell alias.
void limit_repeats(CLI::Option* option, const CLI::App& app) {
  option->multi_option_policy(app.get_parent() == nullptr ? CLI::MultiOptionPolicy::TakeLast
                                                          : CLI::MultiOptionPolicy::Throw);
}

CommandReference describe(const CLI::App& app) {
  const std::string footer = app.get_footer();
  CommandReference command{app.get_name(), app.get_description(), footer.substr(footer.find('\n') + 1)};
  const auto is_own = [&](const CLI::Option* option) {
    return app.get_parent() == nullptr || (option->get_name() != "--help" &&
                                           !std::ranges::contains(app.get_parent()->get_options(), option));
  };
  for (const CLI::Option* option : app.get_options(is_own)) {
    FlagReference& flag = command.flags.emplace_back(
        FlagReference{.help = option->get_description(),
                      .is_required = option->get_required(),
                      .is_repeatable = option->get_trigger_on_parse() || option->get_expected_max() > 1});
    for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
    if (flag.names.empty()) flag.names.push_back(option->get_name());
    if (option->get_expected_max() > 0 && option->get_items_expected_max() > 0)
      flag.value_name = option->get_type_name();
  }
  return command;
}

}  // namespace

ProgramReference Flags::reference() const {
  const CLI::App& program = app_.get_parent() != nullptr ? *app_.get_parent() : app_;
  ProgramReference reference{describe(program), program.version()};
  for (const CLI::App* command : program.get_subcommands(nullptr))
    reference.commands.push_back(describe(*command));
  return reference;
}

void Flags::toggle(const std::string& name, bool& target, const std::string& help) {
  app_.add_flag(name, target, help)->group(group_);
}

void Flags::text(const std::string& name, const std::string& value_name, std::string& target,
                 const std::string& help) {
  // An unset shell variable must not turn into "the default".
  const auto store = [&target, name](const std::string& text) {
    if (text.empty())
      throw Error(ErrorKind::usage, name + ": its value is empty", "Check the quoting of the command.");
    target = text;
  };
  limit_repeats(
      app_.add_option_function<std::string>(name, store, help)->type_name(value_name)->group(group_), app_);
}

void Flags::texts(const std::string& name, const std::string& value_name, std::vector<std::string>& target,
                  const std::string& help) {
  const auto store = [&target](const std::string& text) { target.push_back(text); };
  app_.add_option_function<std::string>(name, store, help)
      ->type_name(value_name)
      ->group(group_)
      ->trigger_on_parse();
}

void Flags::several(const std::string& name, const std::string& value_name, std::vector<std::string>& target,
                    const std::string& help) {
  app_.add_option(name, target, help)->type_name(value_name)->group(group_);
}

void Flags::list(const std::string& name, const std::string& value_name, std::vector<std::string>& target,
                 const std::string& help) {
  const auto store = [&target](const std::string& text) {
    for (const std::string& item : split(text, ',')) target.emplace_back(trim(item));
    if (text.empty()) target.emplace_back();
  };
  app_.add_option_function<std::string>(name, store, help)
      ->type_name(value_name)
      ->group(group_)
      ->trigger_on_parse();
}

void Flags::each(const std::string& name, const std::string& value_name,
                 const std::function<void(const std::string&)>& take, const std::string& help) {
  CLI::Option* option = value_name.empty()
                            ? app_.add_flag_callback(
                                  name, [take] { take(""); }, help)
                            : app_.add_option_function<std::string>(name, take, help)->type_name(value_name);
  option->group(group_)->trigger_on_parse();
}

void Flags::count(const std::string& name, std::int64_t least, std::optional<std::int64_t>& target,
                  const std::string& help) {
  const auto parse = [least](std::string_view text) {
    return parse_integer(text) >= least ? parse_integer(text) : std::nullopt;
  };
  add_number(app_, name, target, parse, fmt::format("a whole number, {} or more", least), help)
      ->type_name("N")
      ->group(group_);
}

void Flags::size(const std::string& name, std::optional<std::int64_t>& target, const std::string& help) {
  add_number(app_, name, target, parse_size, "bytes, or a size such as 128MiB or 10g", help)
      ->type_name("SIZE")
      ->group(group_);
}

void Flags::age(const std::string& name, std::optional<std::int64_t>& target, const std::string& help) {
  add_number(app_, name, target, parse_age, "an age such as 0s, 36h or 7d", help)
      ->type_name("AGE")
      ->group(group_);
}

void Flags::argument(const std::string& name, std::string& target, bool required, const std::string& help) {
  app_.add_option(name, target, help)->required(required);
}

void Flags::arguments(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  // Taken one by one: CLI11 would read "[ab]" in a list as the list a, b.
  const auto store = [&target](const CLI::results_t& words) {
    target = words;
    return true;
  };
  app_.add_option(name, store, help)->expected(0, CLI::detail::expected_max_vector_size)->take_all();
}

}  // namespace icekeel::cli
