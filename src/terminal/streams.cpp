#include "terminal/streams.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/calendar.h"
#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/secrets.h"
#include "base/units.h"

namespace icekeel::terminal {
namespace {

using namespace std::chrono_literals;

bool is_terminal(int descriptor, const Properties& environment) {
  return isatty(descriptor) != 0 && find_property(environment, "TERM") != "dumb";
}

Screen screen_of(int descriptor, const Properties& environment) {
  Screen screen;
  if (!is_terminal(descriptor, environment)) return screen;
  screen.color = find_property(environment, "NO_COLOR").value_or("").empty();
  // Prose is hard to read in lines much longer than this.
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    screen.width = std::clamp<std::size_t>(size.ws_col, 40, 110);
  }
  return screen;
}

void write_all(std::FILE* stream, std::string_view text) {
  std::fwrite(std::to_address(text.begin()), 1, text.size(), stream);
}

}  // namespace

Streams::Streams(const Properties& environment, Verbosity verbosity, bool logs_json)
    : verbosity_(verbosity),
      logs_json_(logs_json),
      out_is_terminal_(is_terminal(STDOUT_FILENO, environment)),
      err_is_terminal_(is_terminal(STDERR_FILENO, environment)),
      out_(screen_of(STDOUT_FILENO, environment)),
      err_(screen_of(STDERR_FILENO, environment)),
      next_progress_(std::chrono::steady_clock::now() + 300ms) {}

Streams::~Streams() {
  clear_progress();
}

void Streams::clear_progress() {
  if (std::exchange(progress_shown_, false)) write_all(stderr, "\r\x1b[K");
}

void Streams::print(std::string_view text) {
  const MutexLock lock(mutex_);
  clear_progress();
  write_all(stdout, text);
}

void Streams::flush() {
  const MutexLock lock(mutex_);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    std::clearerr(stdout);  // So that it is reported once.
    throw Error(ErrorKind::io, "cannot write the output: " + std::generic_category().message(errno));
  }
}

void Streams::wait_until_read() {
  flush();
  struct stat output{};
  if (::fstat(STDOUT_FILENO, &output) != 0 || !S_ISFIFO(output.st_mode)) return;
  for (bool has_reader = true;; check_cancelled()) {
    int unread = 0;
    if (::ioctl(STDOUT_FILENO, FIONREAD, &unread) != 0 || unread == 0) return;
    if (!has_reader) throw Error(ErrorKind::io, "cannot write the output: its reader left before the end");
    pollfd pipe{.fd = STDOUT_FILENO};
    has_reader = ::poll(&pipe, 1, /*timeout=*/5) <= 0;
  }
}

void Streams::print_error_lines(Page& page) {
  const MutexLock lock(mutex_);
  clear_progress();
  std::fflush(stdout);
  write_all(stderr, page.take());
}

void Streams::print_json_log(std::string_view level, std::string_view message, std::string_view table,
                             std::string_view next_step) {
  Json line = {{"time", format_instant(current_time_ms())},
               {"level", level},
               {"message", without_secrets(std::string(message))}};
  if (!table.empty()) line["table"] = table;
  if (!next_step.empty()) line["next_step"] = next_step;
  const MutexLock lock(mutex_);
  write_all(stderr, to_text(line) + "\n");
}

void Streams::log(std::string_view text) {
  if (verbosity_ == Verbosity::quiet) return;
  if (logs_json_) return print_json_log("info", text);
  Page page(err_);
  page.line({{format_instant(current_time_ms()) + " ", Tone::faint}, without_secrets(std::string(text))});
  print_error_lines(page);
}

void Streams::report(const Error& error, std::string_view subject) {
  if (logs_json_) return print_json_log("error", error.what(), subject, error.next_step());
  Page page(err_);
  const bool is_named = subject.empty() || std::string_view(error.what()).starts_with(subject);
  page.line(
      {{"error: ", Tone::high}, {is_named ? "" : fmt::format("{}: ", subject), Tone::strong}, error.what()});
  if (!error.next_step().empty()) page.line({error.next_step()}, 7);
  print_error_lines(page);
}

void Streams::hint(std::string_view text) {
  if (!out_is_terminal_ || logs_json_ || verbosity_ == Verbosity::quiet) return;
  Page page(err_);
  page.line({{text, Tone::faint}});
  print_error_lines(page);
}

void Streams::show_progress(std::string_view task, std::size_t done, std::size_t total) {
  constexpr int width = 20;
  const MutexLock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + 100ms;
  const auto part = static_cast<std::int64_t>(done);
  const auto whole = static_cast<std::int64_t>(total);
  write_all(stderr, fmt::format("\r\x1b[K{:<{}}▏{} of {} {}", bar(part, whole, width), width,
                                format_count(part), format_count(whole), task));
  progress_shown_ = true;
}

void Streams::log_progress(std::string_view task, std::size_t done, std::size_t total) {
  const MutexLock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + 200ms;
  const Json line = {{"time", format_instant(current_time_ms())},
                     {"level", "progress"},
                     {"message", task},
                     {"done", done},
                     {"total", total}};
  write_all(stderr, to_text(line) + "\n");
}

Events Streams::events(bool logs_progress) {
  const auto say = [this](const char* label, Tone tone) {
    return [=, this](std::string_view message) {
      if (logs_json_) return print_json_log(tone == Tone::faint ? "debug" : "warning", message);
      Page page(err_);
      page.line({{label, tone}, without_secrets(std::string(message))});
      print_error_lines(page);
    };
  };
  Events events;
  if (verbosity_ == Verbosity::quiet) return events;
  events.warn = say("warning: ", Tone::medium);
  if (verbosity_ == Verbosity::verbose) events.trace = say("note: ", Tone::faint);
  if (err_is_terminal_ && !logs_json_) events.progress = std::bind_front(&Streams::show_progress, this);
  if (logs_progress && logs_json_) events.progress = std::bind_front(&Streams::log_progress, this);
  return events;
}

}  // namespace icekeel::terminal
