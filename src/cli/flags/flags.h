#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name.
class App;
}

namespace icekeel::cli {

struct ProgramReference;

/// Declares a command's flags without including CLI11, which is slow to compile. Each target must outlive
/// the parse. A value that does not fit is a usage error that names its flag.
class Flags {
 public:
  explicit Flags(CLI::App& app, std::string group = "Options") : app_(app), group_(std::move(group)) {}

  void toggle(const std::string& name, bool& target, const std::string& help);
  void text(const std::string& name, const std::string& value_name, std::string& target,
            const std::string& help);
  /// May be repeated.
  void texts(const std::string& name, const std::string& value_name, std::vector<std::string>& target,
             const std::string& help);
  /// May be repeated, and takes every word up to the next flag, as a shell's glob gives them.
  void several(const std::string& name, const std::string& value_name, std::vector<std::string>& target,
               const std::string& help);
  /// May be repeated, and each value is split at commas.
  void list(const std::string& name, const std::string& value_name, std::vector<std::string>& target,
            const std::string& help);
  /// May be repeated. `take` is called for each, in the order typed. With no `value_name`, it has no value.
  void each(const std::string& name, const std::string& value_name,
            const std::function<void(const std::string&)>& take, const std::string& help);
  void count(const std::string& name, std::int64_t least, std::optional<std::int64_t>& target,
             const std::string& help);
  void size(const std::string& name, std::optional<std::int64_t>& target, const std::string& help);
  void age(const std::string& name, std::optional<std::int64_t>& target, const std::string& help);

  void argument(const std::string& name, std::string& target, bool required, const std::string& help);
  void arguments(const std::string& name, std::vector<std::string>& target, const std::string& help);

  /// Every command and flag of the whole program, as declared so far.
  ProgramReference reference() const;

 private:
  CLI::App& app_;
  std::string group_;
};

}  // namespace icekeel::cli
