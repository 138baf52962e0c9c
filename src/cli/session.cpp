#include "cli/session.h"

#include "base/calendar.h"
#include "base/json/json.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "io/local_store.h"

namespace icekeel::cli {
namespace {

constexpr std::int64_t default_cache_bytes = gib;

terminal::Verbosity verbosity_of(const GlobalOptions& options) {
  return options.quiet     ? terminal::Verbosity::quiet
         : options.verbose ? terminal::Verbosity::verbose
                           : terminal::Verbosity::normal;
}

catalog::Access make_access(const GlobalOptions& options, const Properties& environment, Events events) {
  catalog::Access access{.catalog = options.catalog,
                         .properties = parse_assignments(options.properties, "--prop"),
                         .environment = environment,
                         .events = std::move(events),
                         .is_dry_run = options.dry_run};
  if (!options.profile.empty()) access.properties.emplace("client.profile-name", options.profile);
  if (!options.region.empty()) access.properties.emplace("client.region", options.region);
  for (const std::string& rule : options.remaps) access.remaps.push_back(io::parse_remap_rule(rule));
  register_secrets(access.properties);
  register_secrets({{"uri", access.catalog}});
  return access;
}

io::CacheSettings cache_settings(const GlobalOptions& options, const Properties& environment) {
  const auto variable = [&](std::string_view name) { return find_property(environment, name).value_or(""); };
  if (options.no_cache) return {};
  io::CacheSettings cache{
      .folder = variable("ICEKEEL_CACHE_DIR"),
      .max_bytes = parse_size(variable("ICEKEEL_CACHE_SIZE")).value_or(default_cache_bytes)};
  if (cache.folder.empty() && !variable("XDG_CACHE_HOME").empty())
    cache.folder = std::filesystem::path(variable("XDG_CACHE_HOME")) / "icekeel";
  if (cache.folder.empty() && !variable("HOME").empty())
    cache.folder = std::filesystem::path(variable("HOME")) / ".cache/icekeel";
  return cache;
}

/// Commands are printed, so they repeat nothing that could be a secret.
Invocation make_invocation(const GlobalOptions& options, const catalog::Access& access) {
  const auto may_hold_password = [](std::string_view uri) { return uri.contains('@') || uri.contains('?'); };
  Invocation invocation;
  if (!options.catalog.empty()) {
    const bool is_sqlite =
        options.catalog.starts_with("sqlite") || options.catalog.starts_with("jdbc:sqlite");
    invocation.catalog = {
        "-c", is_sqlite ? options.catalog.substr(0, options.catalog.find('?')) : public_uri(options.catalog)};
  }
  for (const std::string_view key :
       {"catalog-name", "type", "uri", "warehouse", "s3.endpoint", "glue.endpoint"}) {
    const auto value = find_property(access.properties, key);
    if (value && !may_hold_password(*value))
      invocation.access.insert(invocation.access.end(), {"--prop", fmt::format("{}={}", key, *value)});
  }
  if (!options.profile.empty())
    invocation.access.insert(invocation.access.end(), {"--profile", options.profile});
  if (!options.region.empty())
    invocation.access.insert(invocation.access.end(), {"--region", options.region});
  for (const std::string& rule : options.remaps)
    invocation.access.insert(invocation.access.end(), {"--remap", without_secrets(rule)});
  if (!options.policy.empty()) invocation.thresholds = {"--policy", options.policy};
  return invocation;
}

policy::Policy read_policy(const std::string& path) {
  if (path.empty()) return {};
  return in_file("--policy", path,
                 [&] { return policy::parse_policy(io::make_local_store()->read(path, mib)); });
}

engine::EngineSettings engine_settings(const GlobalOptions& options, const Properties& environment,
                                       Events events) {
  const catalog::Access access = make_access(options, environment, std::move(events));
  return {.access = access,
          .policy = read_policy(options.policy),
          .prices = plan::parse_prices(parse_assignments(options.prices, "--price")),
          .state_folder = options.state,
          .cache = cache_settings(options, environment),
          .threads = options.threads,
          .memory_bytes = options.memory_bytes,
          .invocation = make_invocation(options, access),
          .policy_file = options.policy.empty() ? "" : std::filesystem::absolute(options.policy).string()};
}

Json failure_json(const Failure& failure) {
  const auto or_nothing = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"catalog", failure.table ? or_null(failure.table->catalog) : Json()},
          {"table", failure.table ? Json(without_secrets(failure.table->text)) : Json()},
          {"message", failure.error.what()},
          {"file", or_nothing(without_secrets(failure.error.file()))},
          {"next_step", or_nothing(failure.error.next_step())}};
}

}  // namespace

void GlobalOptions::declare(Flags& flags) {
  flags.text("-c,--catalog", "CATALOG", catalog,
             "A name from .pyiceberg.yaml; a sqlite, postgresql, http(s) or thrift URI; glue; or a folder. "
             "Default: ICEKEEL_CATALOG, then PyIceberg's default catalog");
  flags.texts("--prop", "KEY=VALUE", properties,
              "A catalog or storage property, under PyIceberg's name; repeatable");
  flags.text("--profile", "NAME", profile, "The same as --prop client.profile-name=NAME");
  flags.text("--region", "NAME", region, "The same as --prop client.region=NAME");
  flags.texts("--remap", "OLD=NEW", remaps,
              "Read files recorded under OLD from NEW, for a table that was copied; repeatable, and the "
              "first match wins");
  flags.texts("--price", "NAME=USD", prices,
              "Override a price, in dollars: read or write per 1,000 requests, storage per "
              "GiB-month, scan per TiB that queries read; repeatable");
  flags.text("--policy", "FILE", policy, "Thresholds and repair settings by table pattern, in YAML");
  flags.text("--state", "URI", state, "Where receipts are kept. Default: ~/.local/state/icekeel");
  flags.text("--metrics-out", "FILE", metrics_out,
             "At the end, write the tables' and the run's Prometheus metrics to this file");
  flags.text("--log-format", "FORMAT", log_format, "The format of errors and warnings: text or json");
  flags.toggle("--log-progress", logs_progress, "With --log-format json: log progress too");
  flags.text("--arguments-from", "FILE", arguments_file,
             "As the last option: read more arguments, each ended by NUL, so that `ps` shows no secret");
  flags.toggle("--json", json, "Print one JSON document and nothing else");
  flags.toggle("--dry-run", dry_run, "Show what would change, and change nothing");
  flags.toggle("-y,--yes", yes, "Go ahead without asking");
  flags.count("--threads", 1, threads,
              "Worker threads. Default: one per core, limited to one per 64MiB of --memory");
  flags.size("--memory", memory_bytes,
             "The memory limit; what does not fit spills to TMPDIR. Default: 1GiB, or 256MiB a thread, but "
             "at most half of the container's");
  flags.toggle("--no-cache", no_cache, "Neither read nor write the cache of manifests");
  flags.toggle("-q,--quiet", quiet, "No warnings and no progress");
  flags.toggle("-v,--verbose", verbose, "Log what was read, and each request");
}

Properties parse_assignments(const std::vector<std::string>& assignments, std::string_view flag) {
  Properties properties;
  for (const std::string& assignment : assignments) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw Error(ErrorKind::usage, fmt::format("{}: each value must be KEY=VALUE", flag),
                  fmt::format("Repeat {} for each key.", flag));
    }
    properties[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return properties;
}

Session::Session(const GlobalOptions& options, const Properties& environment)
    : streams_(environment, verbosity_of(options), options.log_format == "json"),
      engine_(engine::Engine(engine_settings(options, environment, streams_.events(options.logs_progress)))
                  .with_stop_token(interrupt_token())
                  .with_receipt(std::make_shared<ReceiptLink>())),
      change_receipt_(engine_),
      metrics_out_(options.metrics_out),
      now_ms_(current_time_ms()),
      wants_json_(options.json),
      is_confirmed_(options.yes) {
  if (options.log_format != "text" && options.log_format != "json")
    throw Error(ErrorKind::usage, fmt::format("--log-format: '{}' is not text or json", options.log_format));
  if (options.memory_bytes && *options.memory_bytes < 64 * kib) {
    engine_.events().warn(
        fmt::format("--memory is only {}. A bare number is bytes: write a unit, as in 512MiB",
                    format_bytes(*options.memory_bytes)));
  }
}

Session::~Session() {
  io::trim_cache(engine_.cache());
}

void Session::report(Failure failure, ExitStatus status) {
  raise_status(status);
  streams_.report(failure.error, failure.table ? without_secrets(failure.table->text) : "");
  failures_.push_back(std::move(failure));
}

void Session::report_all(std::span<const table::TableFailure> failures) {
  for (const auto& [table, error] : failures) report({table, error});
}

void Session::begin_json_list(const Json& head, std::string_view key) {
  Json document = {{"schema_version", json_schema_version}};
  document.update(head);
  std::string text = to_text(document);
  text.pop_back();
  streams_.print(fmt::format("{},\"{}\":[", text, key));
  json_state_ = JsonState::list_empty;
}

void Session::add_json_item(const Json& item) {
  streams_.print(json_state_ == JsonState::list_empty ? "\n" : ",\n");
  streams_.print(streams_.is_interactive() ? to_indented_text(item) : to_text(item));
  json_state_ = JsonState::list_started;
}

void Session::finish_json(Json body) {
  const JsonState state = std::exchange(json_state_, JsonState::finished);
  if (state == JsonState::finished) return;
  Json document = Json::object();
  if (state == JsonState::unstarted) document["schema_version"] = json_schema_version;
  for (auto member = body.begin(); member != body.end(); ++member)
    document[member.key()] = std::move(*member);
  Json& errors = document["errors"] = Json::array();
  for (const Failure& failure : failures_) errors.push_back(failure_json(failure));
  const std::string text = streams_.is_interactive() ? to_indented_text(document) : to_text(document);
  streams_.print((state == JsonState::unstarted ? text : "\n]," + text.substr(1)) + "\n");
}

}  // namespace icekeel::cli
