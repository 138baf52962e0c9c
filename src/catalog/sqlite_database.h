#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.h"

struct sqlite3;

namespace icekeel {

enum class SqliteMode : std::uint8_t { read, write, create };

/// A failure after which a change may or may not have been made.
class UncertainError : public Error {
 public:
  using Error::Error;
};

/// A connection that many threads may share, if none begins a transaction. One that is still open when the
/// connection ends is rolled back. Errors name the database.
class SqliteDatabase {
 public:
  SqliteDatabase(std::string path, SqliteMode mode);

  using Row = std::vector<std::string>;
  /// Null reads as empty text.
  std::vector<Row> query(const std::string& sql, const Row& parameters = {}) const;

 private:
  std::vector<Row> run(const std::string& sql, const Row& parameters) const;
  [[noreturn]] void fail() const;

  std::string path_;
  SqliteMode mode_;
  mutable std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace icekeel
