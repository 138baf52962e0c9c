#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "catalog/open.h"
#include "cli/flags.h"
#include "health/census/census.h"
#include "health/finding.h"
#include "health/money.h"
#include "terminal/streams.h"

namespace icekeel {

struct Policy;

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

struct Failure {
  /// Absent if it is not one table's.
  std::optional<TableName> table;
  Error error;
};

/// One run of the program: those options, turned into the things that commands work with.
class Session {
 public:
  Session(const GlobalOptions& options, const Properties& environment);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Streams& streams() { return streams_; }
  const Access& access() const { return access_; }
  const Resources& resources() const { return resources_; }
  const Invocation& invocation() const { return invocation_; }
  /// Without --policy, it has no rules.
  const Policy& policy() const { return *policy_; }
  const Prices& prices() const { return prices_; }
  /// The value of --state; empty if it was not given.
  const std::string& state() const { return state_; }
  const std::string& metrics_out() const { return metrics_out_; }
  /// Read once, so that the whole run judges by one instant.
  std::int64_t now_ms() const { return now_ms_; }

  /// Then `access()` refuses every change.
  bool is_dry_run() const { return access_.is_dry_run; }
  /// By --yes.
  bool is_confirmed() const { return is_confirmed_; }

  /// Prints a failure on standard error now, and keeps it for the JSON.
  void report(Failure failure);
  bool has_failures() const { return !failures_.empty(); }
  const std::vector<Failure>& failures() const { return failures_; }
  /// For a server, in which they would pile up.
  std::vector<Failure> take_failures() { return std::exchange(failures_, {}); }

  bool wants_json() const { return wants_json_; }
  /// Prints the run's one document: `schema_version`, the members of `body`, and `errors`.
  void finish_json(Json body);
  /// For a document too long to hold: prints `head`, and opens a list under `key` for `add_json_item`.
  /// `finish_json` closes it, so the document is whole even after a failure.
  void begin_json_list(const Json& head, std::string_view key);
  void add_json_item(const Json& item);

 private:
  enum class JsonState : std::uint8_t { unstarted, list_empty, list_started, finished };

  Streams streams_;
  Workers workers_;
  Access access_;
  Resources resources_;
  Invocation invocation_;
  std::shared_ptr<const Policy> policy_;
  Prices prices_;
  std::string state_;
  std::string metrics_out_;
  std::int64_t now_ms_;
  std::vector<Failure> failures_;
  bool wants_json_;
  bool is_confirmed_;
  JsonState json_state_ = JsonState::unstarted;
};

}  // namespace icekeel
