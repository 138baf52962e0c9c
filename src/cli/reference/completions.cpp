#include "base/error.h"
#include "base/text.h"
#include "cli/reference/reference.h"

namespace icekeel::cli {
namespace {

/// Each name is preceded by a space.
std::string flag_names(const CommandReference& command, bool only_with_values = false) {
  std::string names;
  for (const FlagReference& flag : command.flags) {
    if (!flag.is_argument() && !(only_with_values && flag.value_name.empty()))
      names += " " + join(flag.names, " ");
  }
  return names;
}

std::string bash_script(const ProgramReference& reference) {
  std::string commands;
  std::string cases;
  for (const CommandReference& command : reference.commands) {
    commands += " " + command.name;
    cases += fmt::format("    {}) flags+='{}' ;;\n", command.name, flag_names(command));
  }
  return fmt::format(R"(_icekeel() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} command='' flags='{}' i
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ '{} ' == *" ${{COMP_WORDS[i]}} "* ]]; then
      ((++i == COMP_CWORD)) && return
    elif [[ -z $command && '{} ' == *" ${{COMP_WORDS[i]}} "* ]]; then
      command=${{COMP_WORDS[i]}}
    fi
  done
  case $command in
{}  esac
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
  elif [[ -z $command ]]; then
    mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word")
  fi
}}
complete -o default -F _icekeel icekeel
)",
                     flag_names(reference.program), flag_names(reference.program, true), commands, cases,
                     commands);
}

std::string zsh_flags(const CommandReference& command) {
  std::string specs;
  for (const FlagReference& flag : command.flags) {
    if (flag.is_argument()) continue;
    const std::string help = replace_all(replace_all(flag.help, "[", "\\["), "]", "\\]");
    const std::string value =
        flag.value_name.empty() ? "" : ":" + replace_all(flag.value_name, ":", "\\:") + ":_files";
    for (const std::string& name : flag.names)
      specs += " \\\n      " + shell_quote(fmt::format("*{}[{}]{}", name, help, value));
  }
  return specs;
}

std::string zsh_script(const ProgramReference& reference) {
  std::string commands;
  std::string cases;
  for (const CommandReference& command : reference.commands) {
    commands += " \\\n      " + shell_quote(command.name + ":" + command.summary);
    cases +=
        fmt::format("  {}) _arguments $global '*:argument:_files'{} ;;\n", command.name, zsh_flags(command));
  }
  return fmt::format(R"(#compdef icekeel
local state line
local -a global=({}) commands=({})
_arguments $global '1:command:->command' '*::argument:->argument' && return
[[ $state == command ]] && {{ _describe command commands; return }}
case $words[1] in
{}esac
)",
                     zsh_flags(reference.program), commands, cases);
}

std::string fish_quote(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_flags(const CommandReference& command, std::string_view condition) {
  std::string lines;
  for (const FlagReference& flag : command.flags) {
    if (flag.is_argument()) continue;
    lines += fmt::format("complete -c icekeel{}", condition);
    for (const std::string& name : flag.names)
      lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    lines += fmt::format("{} -d {}\n", flag.value_name.empty() ? "" : " -r", fish_quote(flag.help));
  }
  return lines;
}

std::string fish_script(const ProgramReference& reference) {
  std::vector<std::string> names;
  for (const CommandReference& command : reference.commands) names.push_back(command.name);
  std::string script =
      fmt::format("set -l commands {}\n", join(names, " ")) + fish_flags(reference.program, "");
  for (const CommandReference& command : reference.commands) {
    script +=
        fmt::format("complete -c icekeel -n \"not __fish_seen_subcommand_from $commands\" -f -a {} -d {}\n",
                    command.name, fish_quote(command.summary));
    script += fish_flags(command, fmt::format(" -n '__fish_seen_subcommand_from {}'", command.name));
  }
  return script;
}

}  // namespace

std::string completion_script(const ProgramReference& reference, std::string_view shell) {
  if (shell == "bash") return bash_script(reference);
  if (shell == "zsh") return zsh_script(reference);
  if (shell == "fish") return fish_script(reference);
  throw Error(ErrorKind::usage, fmt::format("there are no completions for '{}'", shell),
              "Choose from: bash, zsh, fish.");
}

}  // namespace icekeel::cli
