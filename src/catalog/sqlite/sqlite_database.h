#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "catalog/sql/sql_database.h"

struct sqlite3;

namespace icekeel::catalog {

/// How a SQLite database is opened.
enum class SqliteMode : std::uint8_t { read, write, create };

/// A connection to a SQLite database file.
class SqliteDatabase final : public SqlDatabase {
 public:
  SqliteDatabase(std::string path, SqliteMode mode);

  std::vector<Row> run(const std::string& sql, const Row& parameters) const override;
  void begin() const override { query("BEGIN IMMEDIATE"); }
  std::vector<std::string> columns_of(const std::string& table) const override {
    return first_column("SELECT lower(name) FROM pragma_table_info(?1)", {table});
  }
  std::string description() const override { return path_; }

 private:
  std::vector<Row> step_through(const std::string& sql, const Row& parameters) const REQUIRES(mutex_);
  [[noreturn]] void fail() const REQUIRES(mutex_);

  std::string path_;
  SqliteMode mode_;
  mutable Mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::catalog
