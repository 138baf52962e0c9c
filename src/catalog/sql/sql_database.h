#pragma once

// Private to this layer: the little that the JDBC layout asks of a database.

#include <string>
#include <vector>

namespace icekeel::catalog {

/// A database connection. Threads may share it if none of them begins a transaction. A transaction that is
/// still open when the connection closes is rolled back. Errors name the database.
class SqlDatabase {
 public:
  virtual ~SqlDatabase() = default;

  using Row = std::vector<std::string>;
  /// `sql` names its parameters ?1, ?2 and so on. Null reads as empty text. On a connection for changes, it
  /// throws `UncertainError` if the statement may have taken effect.
  virtual std::vector<Row> run(const std::string& sql, const Row& parameters) const = 0;
  /// Starts a transaction that will write.
  virtual void begin() const = 0;
  /// Returns the column names in lower case, or none if there is no such table.
  virtual std::vector<std::string> columns_of(const std::string& table) const = 0;
  /// Describes the database for messages, without a password.
  virtual std::string description() const = 0;

  std::vector<Row> query(const std::string& sql, const Row& parameters = {}) const {
    return run(sql, parameters);
  }

  std::vector<std::string> first_column(const std::string& sql, const Row& parameters = {}) const {
    std::vector<std::string> values;
    for (Row& row : run(sql, parameters)) values.push_back(std::move(row.front()));
    return values;
  }
};

}  // namespace icekeel::catalog
