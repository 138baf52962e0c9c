#include "catalog/postgres/postgres_catalog.h"

#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cerrno>

#include "base/mutex.h"
#include "base/text.h"
#include "catalog/postgres/postgres_uri.h"
#include "catalog/sql/sql_catalog.h"
#include "catalog/storage.h"

namespace icekeel::catalog {
namespace {

constexpr int wait_for_reply_ms = 60'000;
constexpr int max_attempts = 5;
constexpr Oid text_type = 25;

enum class PostgresUse : std::uint8_t { read, change };

/// libpq's messages run over several lines.
std::string one_line(std::string_view message) {
  return replace_all(replace_all(trim(message), "\n\t", " "), "\n", " ");
}

class PostgresDatabase final : public SqlDatabase {
 public:
  PostgresDatabase(Properties keywords, PostgresUse use, Events events)
      : keywords_(std::move(keywords)), use_(use), events_(std::move(events)) {
    const MutexLock lock(mutex_);
    connect();
  }

  std::vector<Row> run(const std::string& sql, const Row& parameters) const override {
    const MutexLock lock(mutex_);
    for (int attempts = 1;; ++attempts) {
      if (!connection_) connect();
      const Result result = exchange(replace_all(sql, "?", "$"), parameters);
      const ExecStatusType status = PQresultStatus(result.get());
      if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK) return rows_of(result.get());
      const std::string state = field(result.get(), PG_DIAG_SQLSTATE);
      const std::string cause = describe_failure(result.get());
      if (is_lost(result.get(), state)) {
        connection_.reset();
        if (use_ == PostgresUse::change) throw UncertainError(cause);
        // A server or a firewall often ends a connection that idles through a long repair.
        if (attempts > 1) throw Error(ErrorKind::io, cause, "Check that the server is running.");
        continue;
      }
      // Under a strict isolation level, the loser of a race is rolled back, and must look again.
      const bool has_lost_race = (state == "40001" || state == "40P01") &&
                                 PQtransactionStatus(connection_.get()) == PQTRANS_IDLE && sql != "COMMIT";
      if (!has_lost_race || attempts == max_attempts) refuse(state, cause);
    }
  }

  void begin() const override { query("BEGIN ISOLATION LEVEL READ COMMITTED"); }

  std::vector<std::string> columns_of(const std::string& table) const override {
    return first_column(
        "SELECT lower(attname) FROM pg_attribute"
        " WHERE attrelid = to_regclass(?1) AND attnum > 0 AND NOT attisdropped",
        {table});
  }

  std::string description() const override {
    return fmt::format("postgresql://{}{}{}/{}", keyword("host"), keyword("port").empty() ? "" : ":",
                       keyword("port"), keyword("dbname"));
  }

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  std::string_view keyword(std::string_view name) const {
    return find_property(keywords_, name).value_or("");
  }

  void connect() const REQUIRES(mutex_) {
    // Of two values for one keyword, the later wins.
    std::vector<const char*> names = {"connect_timeout", "keepalives_idle", "fallback_application_name"};
    std::vector<const char*> values = {"10", "30", "icekeel"};
    for (const auto& [name, value] : keywords_) {
      names.push_back(name.c_str());
      values.push_back(value.c_str());
    }
    names.append_range(std::array<const char*, 2>{"client_encoding", nullptr});
    values.append_range(std::array<const char*, 2>{"UTF8", nullptr});
    connection_.reset(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/0));
    if (PQstatus(connection_.get()) == CONNECTION_OK) {
      PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
      return events_.trace("connected to " + description());
    }
    const std::string message = one_line(PQerrorMessage(connection_.get()));
    const bool is_denied =
        message.contains("authentication") || PQconnectionNeedsPassword(connection_.get()) != 0;
    connection_.reset();
    throw Error(is_denied ? ErrorKind::denied : ErrorKind::io,
                fmt::format("catalog database {}: {}", description(), message),
                is_denied ? "Check the user and the password. PGPASSWORD and ~/.pgpass are read too."
                          : "Check the host, the port and the database's name.");
  }

  /// Returns null if no complete reply arrived in time. libpq's blocking call would wait for ever.
  Result exchange(const std::string& sql, const Row& parameters) const REQUIRES(mutex_) {
    PGconn* connection = connection_.get();
    std::vector<const char*> values;
    for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
    const std::vector<Oid> types(values.size(), text_type);
    Result last(nullptr, PQclear);
    if (PQsendQueryParams(connection, sql.c_str(), static_cast<int>(values.size()), types.data(),
                          values.data(), nullptr, nullptr, 0) == 0)
      return last;
    // A statement's rows come before its commit, so only the last result, and then the end, tell its outcome.
    while (await_result()) {
      Result next(PQgetResult(connection), PQclear);
      if (!next) return last;
      last = std::move(next);
    }
    if (PQresultStatus(last.get()) != PGRES_FATAL_ERROR) last.reset();
    return last;
  }

  bool await_result() const REQUIRES(mutex_) {
    while (PQisBusy(connection_.get()) != 0) {
      pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
      const int ready = poll(&socket, 1, wait_for_reply_ms);
      if (ready < 0 && errno == EINTR) continue;
      if (ready <= 0 || PQconsumeInput(connection_.get()) == 0) return false;
    }
    return true;
  }

  /// Only an ordinary error, from a server that is still there, proves that the statement was rolled back.
  bool is_lost(const PGresult* result, std::string_view state) const REQUIRES(mutex_) {
    return state.empty() || state.starts_with("08") || state == "40003" ||
           field(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR" ||
           PQstatus(connection_.get()) != CONNECTION_OK;
  }

  std::string describe_failure(const PGresult* result) const REQUIRES(mutex_) {
    std::string message = field(result, PG_DIAG_MESSAGE_PRIMARY);
    if (message.empty()) message = one_line(PQerrorMessage(connection_.get()));
    return fmt::format("catalog database {}: {}", description(),
                       message.empty() ? "no reply in a minute" : message);
  }

  [[noreturn]] void refuse(std::string_view state, const std::string& cause) const {
    if (state != "42501") throw Error(ErrorKind::io, cause);
    throw Error(ErrorKind::denied, cause,
                fmt::format("Grant {} on iceberg_tables and iceberg_namespace_properties.",
                            use_ == PostgresUse::read ? "SELECT" : "SELECT, INSERT, UPDATE and DELETE"));
  }

  static std::string field(const PGresult* result, int code) {
    const char* text = PQresultErrorField(result, code);
    return text == nullptr ? "" : text;
  }

  static std::vector<Row> rows_of(const PGresult* result) {
    std::vector<Row> rows(PQntuples(result));
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int column = 0; column < PQnfields(result); ++column)
        rows[row].emplace_back(PQgetvalue(result, row, column));
    }
    return rows;
  }

  Properties keywords_;
  PostgresUse use_;
  Events events_;
  mutable Mutex mutex_;
  mutable std::unique_ptr<PGconn, decltype(&PQfinish)> connection_ GUARDED_BY(mutex_){nullptr, PQfinish};
};

}  // namespace

std::shared_ptr<Catalog> open_postgres_catalog(std::optional<std::string> name, Properties properties,
                                               const Access& access) {
  const Properties keywords = postgres_keywords(find_property(properties, "uri").value_or(""), properties);
  const auto connect_to_change = [keywords, events = access.events] {
    return std::make_unique<PostgresDatabase>(keywords, PostgresUse::change, events);
  };
  std::string warehouse(find_property(properties, "warehouse").value_or(""));
  return open_sql_catalog(
      {std::make_shared<PostgresDatabase>(keywords, PostgresUse::read, access.events), connect_to_change},
      std::move(name),
      {.warehouse = std::move(warehouse),
       .storage = storage_of(access, std::move(properties)),
       .is_dry_run = access.is_dry_run});
}

}  // namespace icekeel::catalog
