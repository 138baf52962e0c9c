#include "catalog/sqlite_database.h"

#include <sqlite3.h>

#include <filesystem>

#include "base/error.h"

namespace icekeel {
namespace {

constexpr int wait_for_writers_ms = 30'000;

}  // namespace

SqliteDatabase::SqliteDatabase(std::string path)
    : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  if (std::error_code unreachable; !std::filesystem::is_regular_file(path_, unreachable)) {
    throw Error(ErrorKind::not_found, fmt::format("catalog database {}: no such file", path_),
                "Check the path. An absolute one takes four slashes: sqlite:////data/catalog.db");
  }
  const int code = sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), std::out_ptr(connection_),
                                   SQLITE_OPEN_READONLY, nullptr);
  if (code != SQLITE_OK) fail();
  sqlite3_busy_timeout(connection_.get(), wait_for_writers_ms);
}

std::vector<SqliteDatabase::Row> SqliteDatabase::query(const std::string& sql, const Row& parameters) const {
  const std::scoped_lock lock(mutex_);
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
  const bool busy = sqlite3_errcode(connection_.get()) == SQLITE_BUSY;
  throw Error(ErrorKind::io, fmt::format("catalog database {}: {}", path_, sqlite3_errmsg(connection_.get())),
              busy ? "Another program holds a lock on it; run this again when it has finished."
                   : "--catalog must name the SQLite database of a PyIceberg or JDBC catalog.");
}

}  // namespace icekeel
