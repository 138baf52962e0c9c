#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace icekeel::inline base {

/// The category of a failure, which decides what a caller can do about it.
enum class ErrorKind : std::uint8_t {
  usage,        ///< The command line or the configuration is wrong.
  not_found,    ///< A catalog, table, snapshot or file does not exist.
  invalid,      ///< Bytes break their format, or pass a stated limit.
  unsupported,  ///< Valid, but this release does not understand it.
  io,           ///< The store or the machine failed.
  denied,       ///< A store or a catalog refused the caller.
  archived,     ///< An object must be restored from an archive before it can be read.
  cancelled,    ///< The operation's stop token was stopped.
};

/// The program's only exception type. It collects context as it propagates, and is printed once, at the top.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string cause, std::string next_step = {});

  ErrorKind kind() const { return kind_; }
  /// The context, outermost first, then the cause.
  const char* what() const noexcept override { return message_.c_str(); }
  /// What the user should try; may be empty.
  const std::string& next_step() const { return next_step_; }
  /// The file at fault; may be empty.
  const std::string& file() const { return file_; }

  void add_context(std::string_view context);
  /// Records the file at fault, unless a deeper caller has already recorded one.
  void blame_file(std::string_view role, std::string_view location);
  void set_next_step(std::string next_step);

 private:
  ErrorKind kind_;
  std::string message_;
  std::string next_step_;
  std::string file_;
};

[[noreturn]] void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args);

/// Throws an Error for bytes that break their format.
template <typename... Args>
[[noreturn]] void fail_invalid(fmt::format_string<Args...> format, const Args&... args) {
  throw_formatted(ErrorKind::invalid, format.get(), fmt::make_format_args(args...));
}

/// Calls `body`, and prefixes `context` to any Error that it throws.
template <typename Body>
decltype(auto) with_context(std::string_view context, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (Error& error) {
    error.add_context(context);
    throw;
  }
}

/// Converts the exception being handled to an Error. Call this only inside a `catch` block.
Error current_error();

/// Calls `body`, and blames any failure on one file. `role` is what the file is, such as "manifest".
template <typename Body>
decltype(auto) in_file(std::string_view role, std::string_view location, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const std::exception&) {
    Error error = current_error();
    error.blame_file(role, location);
    throw std::move(error);
  }
}

}  // namespace icekeel::inline base
