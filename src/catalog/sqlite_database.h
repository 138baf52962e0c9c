#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

struct sqlite3;

namespace icekeel {

/// A connection that many threads may share. Errors name the database.
class SqliteDatabase {
 public:
  /// Never creates or changes the file.
  explicit SqliteDatabase(std::string path);

  using Row = std::vector<std::string>;
  /// Null reads as empty text.
  std::vector<Row> query(const std::string& sql, const Row& parameters = {}) const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  mutable std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace icekeel
