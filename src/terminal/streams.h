#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "base/events.h"
#include "base/mutex.h"
#include "base/properties.h"
#include "terminal/page.h"

namespace icekeel::terminal {

/// How much is written to standard error, as set by `--quiet` and `--verbose`.
enum class Verbosity : std::uint8_t { quiet, normal, verbose };

/// The process's standard output and standard error. Thread-safe.
class Streams {
 public:
  /// With `logs_json`, each message on standard error is a line of JSON.
  Streams(const Properties& environment, Verbosity verbosity, bool logs_json = false);
  ~Streams();
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;

  /// How to lay out text for standard output.
  const Screen& screen() const { return out_; }
  bool is_interactive() const { return out_is_terminal_; }

  void print(std::string_view text);
  /// Throws if anything printed could not be written.
  void flush();
  /// Flushes, and waits until a pipe's reader has taken everything. Throws if it leaves before that.
  void wait_until_read();

  /// `subject` is the table that failed, or empty.
  void report(const Error& error, std::string_view subject = {});
  /// Writes a server's log line, with the time, on standard error.
  void log(std::string_view text);
  /// Writes a hint on standard error, only if that is a terminal.
  void hint(std::string_view text);
  /// The returned callbacks refer to this object. A progress bar appears only on a terminal, and only once
  /// the work is slow.
  /// With `logs_progress`, a JSON log gets progress too.
  Events events(bool logs_progress = false);

 private:
  void log_progress(std::string_view task, std::size_t done, std::size_t total);
  void show_progress(std::string_view task, std::size_t done, std::size_t total);
  void print_error_lines(Page& page);
  void print_json_log(std::string_view level, std::string_view message, std::string_view table = {},
                      std::string_view next_step = {});
  void clear_progress() REQUIRES(mutex_);

  Verbosity verbosity_;
  bool logs_json_;
  bool out_is_terminal_;
  bool err_is_terminal_;
  Screen out_;
  Screen err_;

  Mutex mutex_;
  bool progress_shown_ GUARDED_BY(mutex_) = false;
  std::chrono::steady_clock::time_point next_progress_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::terminal
