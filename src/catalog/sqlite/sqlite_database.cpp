#include "catalog/sqlite/sqlite_database.h"

#include <sqlite3.h>

#include <filesystem>

#include "catalog/pointer/pointers.h"

namespace icekeel::catalog {
namespace {

constexpr int wait_for_writers_ms = 30'000;

}  // namespace

SqliteDatabase::SqliteDatabase(std::string path, SqliteMode mode)
    : path_(std::move(path)), mode_(mode), connection_(nullptr, sqlite3_close) {
  if (std::error_code unreachable;
      mode != SqliteMode::create && !std::filesystem::is_regular_file(path_, unreachable)) {
    throw Error(ErrorKind::not_found, fmt::format("catalog database {}: no such file", path_),
                "Check the path. An absolute one takes four slashes: sqlite:////data/catalog.db");
  }
  const int flags = mode == SqliteMode::read
                        ? SQLITE_OPEN_READONLY
                        : SQLITE_OPEN_READWRITE | (mode == SqliteMode::create ? SQLITE_OPEN_CREATE : 0);
  const int code =
      sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), std::out_ptr(connection_), flags, nullptr);
  if (code != SQLITE_OK) fail();
  sqlite3_busy_timeout(connection_.get(), wait_for_writers_ms);
  // A commit is the removal of the journal. By default that is not synced, so a power cut could undo an
  // expiry whose files have already gone.
  if (mode != SqliteMode::read) step_through("PRAGMA synchronous = EXTRA", {});
}

std::vector<SqliteDatabase::Row> SqliteDatabase::run(const std::string& sql, const Row& parameters) const {
  const MutexLock lock(mutex_);
  try {
    return step_through(sql, parameters);
  } catch (const Error&) {
    if (mode_ != SqliteMode::read || sqlite3_extended_errcode(connection_.get()) != SQLITE_READONLY_ROLLBACK)
      throw;
  }
  // A writer was killed in the middle of a commit. Only a connection that may write can roll that back.
  SqliteDatabase(path_, SqliteMode::write).query("SELECT count(*) FROM sqlite_master");
  return step_through(sql, parameters);
}

std::vector<SqliteDatabase::Row> SqliteDatabase::step_through(const std::string& sql,
                                                              const Row& parameters) const {
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(nullptr, sqlite3_finalize);
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, std::out_ptr(statement), nullptr) != SQLITE_OK)
    fail();
  for (int position = 1; const std::string& parameter : parameters) {
    const int length = static_cast<int>(parameter.size());
    if (sqlite3_bind_text(statement.get(), position++, parameter.data(), length, nullptr) != SQLITE_OK)
      fail();
  }
  std::vector<Row> rows;
  for (int code = sqlite3_step(statement.get()); code != SQLITE_DONE; code = sqlite3_step(statement.get())) {
    if (code != SQLITE_ROW) fail();
    Row& row = rows.emplace_back(sqlite3_column_count(statement.get()));
    for (int column = 0; column < std::ssize(row); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), column));
      if (text != nullptr) row[column].assign(text, sqlite3_column_bytes(statement.get(), column));
    }
  }
  return rows;
}

void SqliteDatabase::fail() const {
  const int code = sqlite3_errcode(connection_.get());
  const std::string cause = fmt::format("catalog database {}: {}", path_, sqlite3_errmsg(connection_.get()));
  if (code == SQLITE_BUSY) {
    throw Error(ErrorKind::io, cause,
                "Another program holds a lock on it; run this again when it has finished.");
  }
  if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN)
    throw Error(ErrorKind::io, cause, "Check the permissions of the file and of its folder.");
  // SQLite rolls back whatever meets a full disk.
  if (code == SQLITE_FULL) throw Error(ErrorKind::io, cause, "Free some space on that disk.");
  if (mode_ != SqliteMode::read && code != SQLITE_ERROR && code != SQLITE_CONSTRAINT)
    throw UncertainError(cause);
  throw Error(ErrorKind::io, cause,
              "--catalog must name the SQLite database of a PyIceberg or JDBC catalog.");
}

}  // namespace icekeel::catalog
