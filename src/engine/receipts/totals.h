// The totals of each day. They outlive the day's receipts, and say which of those name a table.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "engine/receipts/savings.h"

namespace icekeel::engine {

/// The totals of one UTC day.
struct DayTotals {
  /// One table's share of a day.
  struct Entry {
    StepTotals steps;
    std::vector<std::string> receipt_ids;
    /// The newest of them that is a repair, and not another change. May be empty.
    std::string last_repair_id;
  };
  /// By the catalog's address, and then the table's name.
  std::map<std::pair<std::string, std::string>, Entry> tables;

  void add(const std::string& id, const Json& receipt);
};

/// What is stored for a day, counted from 1970. Empty if nothing is.
DayTotals read_day_totals(const StateFolder& state, std::int64_t day);

/// Whether a table of the catalog at an address counts. The address is empty if the receipt names none.
using TableChoice = std::function<bool(const std::string& catalog, const std::string& table)>;

/// The totals of every receipt in a state folder, present or pruned. Not thread-safe.
class ReceiptTotals {
 public:
  explicit ReceiptTotals(StateFolder state) : state_(std::move(state)) {}

  /// Reads only the receipts that it has not counted, and stores the totals of past days where it can.
  void update(std::int64_t now_ms);

  /// The totals of the runs that started from `since_ms` until just before `until_ms`.
  PeriodTotals between(std::int64_t since_ms, std::int64_t until_ms, const TableChoice& counts) const;

  /// Visits each table's entry of each day, the newest day first.
  void for_each(const std::function<void(const std::string& catalog, const std::string& table,
                                         const DayTotals::Entry&)>& visit) const;

  /// Deletes the receipts of the days that ended by `before_ms`, once their totals are stored.
  void prune(std::int64_t before_ms);

  /// The receipts that the last update could not read.
  const std::vector<Error>& unreadable() const { return unreadable_; }

 private:
  /// What is known of one day.
  struct Day {
    DayTotals finished;
    /// The receipts of runs that may still be going, which are read at every update.
    DayTotals running;
    /// The receipts that exist.
    std::vector<std::string> ids;
    bool is_stored = true;
  };

  void count_new_receipts(Day& day, std::int64_t now_ms);
  /// Nothing if some of the day's receipts are gone.
  std::optional<DayTotals> part_of(const Day& day, std::int64_t since_ms, std::int64_t until_ms) const;

  StateFolder state_;
  std::map<std::int64_t, Day> days_;
  std::vector<Error> unreadable_;
};

/// How long the state folder keeps receipts.
std::int64_t receipt_retention_ms(const StateFolder& state);
void set_receipt_retention(const StateFolder& state, std::int64_t keep_ms);

/// Stores the totals of past days and prunes old receipts, unless some run has done so today. It never
/// throws.
void prune_receipts_daily(const Engine& engine);

}  // namespace icekeel::engine
