#include "base/error.h"

#include <new>

#include "base/secrets.h"

namespace icekeel::inline base {

Error::Error(ErrorKind kind, std::string cause, std::string next_step)
    : kind_(kind),
      message_(without_secrets(std::move(cause))),
      next_step_(without_secrets(std::move(next_step))) {}

void Error::set_next_step(std::string next_step) {
  next_step_ = without_secrets(std::move(next_step));
}

void Error::add_context(std::string_view context) {
  message_ = without_secrets(fmt::format("{}: {}", context, message_));
}

void Error::blame_file(std::string_view role, std::string_view location) {
  // The file that was being processed when the work was cancelled is not at fault.
  if (!file_.empty() || kind_ == ErrorKind::cancelled) return;
  file_ = location;
  add_context(fmt::format("{} {}", role, location));
  if (next_step_.empty() && kind_ == ErrorKind::invalid) {
    next_step_ =
        "Restore this file from a backup, or point icekeel at an earlier metadata file of the table.";
  }
}

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::io, "out of memory", "Give the process more memory, or lower --threads."};
  } catch (const std::exception& error) {
    return {ErrorKind::io, error.what()};
  }
}

}  // namespace icekeel::inline base
