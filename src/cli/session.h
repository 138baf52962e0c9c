#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/interrupt.h"
#include "base/json/fwd.h"
#include "cli/exit_status.h"
#include "cli/flags/flags.h"
#include "engine/engine.h"
#include "engine/receipts/change_receipt.h"
#include "terminal/streams.h"

namespace icekeel::cli {

constexpr std::string_view global_group = "Options of every command";

/// The options that every command takes, as they were typed.
struct GlobalOptions {
  std::string catalog;
  std::vector<std::string> properties;
  std::string profile;
  std::string region;
  std::vector<std::string> remaps;
  std::vector<std::string> prices;
  std::string policy;
  std::string state;
  std::string metrics_out;
  std::string log_format = "text";
  bool logs_progress = false;
  std::string arguments_file;
  bool json = false;
  bool dry_run = false;
  bool yes = false;
  std::optional<std::int64_t> threads;
  std::optional<std::int64_t> memory_bytes;
  bool no_cache = false;
  bool quiet = false;
  bool verbose = false;

  void declare(Flags& flags);
};

/// Reads repeated KEY=VALUE flags.
Properties parse_assignments(const std::vector<std::string>& assignments, std::string_view flag);

/// An error that the run has reported.
struct Failure {
  /// Absent if the error is not about one table.
  std::optional<table::TableName> table;
  Error error;
};

/// One run of the program: its terminal, the engine that its options describe, and its exit status.
class Session {
 public:
  Session(const GlobalOptions& options, const Properties& environment);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  terminal::Streams& streams() { return streams_; }
  /// A signal cancels the engine's operations.
  const engine::Engine& engine() const { return engine_; }
  const catalog::Access& access() const { return engine_.access(); }
  /// The receipt of a command that is one change, and not a plan.
  engine::ChangeReceipt& change_receipt() { return change_receipt_; }
  const std::string& metrics_out() const { return metrics_out_; }
  /// The clock is read once, so that the whole run measures ages from the same time.
  std::int64_t now_ms() const { return now_ms_; }
  bool is_dry_run() const { return engine_.is_dry_run(); }
  /// Whether --yes was given.
  bool is_confirmed() const { return is_confirmed_; }

  /// While this is on, a signal cancels the work and lets the run report, instead of ending the process.
  void defer_interrupts(bool defers = true) { defers ? void(guard_.emplace()) : guard_.reset(); }

  /// Prints a failure on standard error now, and keeps it for the JSON.
  void report(Failure failure, ExitStatus status = ExitStatus::failed);
  void report_all(std::span<const table::TableFailure> failures);
  bool has_failures() const { return !failures_.empty(); }

  /// The run exits with the worst status that it is given here, or with a failure.
  void raise_status(ExitStatus status) { status_ = worse_of(status_, status); }
  ExitStatus status() const { return status_; }

  bool wants_json() const { return wants_json_; }
  /// Prints the run's one document: `schema_version`, the members of `body`, and `errors`.
  void finish_json(Json body);
  /// For a document too long to hold: prints `head`, and opens a list under `key` for `add_json_item`.
  /// `finish_json` closes it, so the document is whole even after a failure.
  void begin_json_list(const Json& head, std::string_view key);
  void add_json_item(const Json& item);

 private:
  /// How much of the run's JSON document has been printed.
  enum class JsonState : std::uint8_t { unstarted, list_empty, list_started, finished };

  terminal::Streams streams_;
  engine::Engine engine_;
  engine::ChangeReceipt change_receipt_;
  std::optional<InterruptGuard> guard_;
  ExitStatus status_ = ExitStatus::done;
  std::string metrics_out_;
  std::int64_t now_ms_;
  std::vector<Failure> failures_;
  bool wants_json_;
  bool is_confirmed_;
  JsonState json_state_ = JsonState::unstarted;
};

}  // namespace icekeel::cli
