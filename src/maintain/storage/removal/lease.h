#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>

#include "base/units.h"
#include "io/file_lock.h"
#include "table/table.h"

namespace icekeel::maintain {

constexpr std::int64_t default_lease_ms = 45 * second_ms;

/// The right to delete or restore one table's files. It is kept in the table's own folder, so its rivals need
/// share nothing else. On local disk it is a file lock. On an object store it is a file that a thread renews,
/// and that lapses if the process is killed or stalls. docs/reference/stored-formats.md gives its format.
class Lease {
 public:
  /// Null if another holds it.
  static std::unique_ptr<Lease> try_take(const table::Table& table, std::int64_t length_ms);
  /// Waits until a killed holder's would have lapsed. Null if another still holds it.
  static std::unique_ptr<Lease> take(const table::Table& table, std::int64_t length_ms);

  explicit Lease(std::unique_ptr<io::FileLock> lock) : lock_(std::move(lock)) {}
  /// Writes the file, and begins to renew it. Others may have written theirs.
  Lease(std::shared_ptr<const io::Store> store, std::string location, std::int64_t length_ms);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  /// Throws if it has lapsed, which is for good. Call it before each batch of changes; it may cost a request.
  void confirm() const;
  /// The same by the clock alone, which is cheap, and safe on any thread.
  void check_time() const;
  /// Whether a holder can lose it while it lives. If so, a rival may be only paused.
  bool can_lapse() const { return !lock_; }

 private:
  void write();
  void keep_renewing(const std::stop_token& stop);

  std::unique_ptr<io::FileLock> lock_;
  std::shared_ptr<const io::Store> store_;
  std::string location_;
  std::int64_t length_ms_ = 0;
  /// On a clock that runs on while the machine sleeps.
  std::atomic<std::int64_t> good_until_ms_ = 0;
  std::jthread renewer_;
};

/// Why a run that did not get the lease changed nothing.
constexpr std::string_view lease_is_taken = "another run is cleaning the table, and holds its lease";

}  // namespace icekeel::maintain
