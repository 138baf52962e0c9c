#pragma once

// The repairs of `serve`.

#include "cli/watching.h"
#include "server/history.h"
#include "server/schedule.h"

namespace icekeel {

/// Only the thread that calls `run_round` may report to the session. The arguments must outlive it.
class Tender {
 public:
  Tender(Session& session, const SurveyFlags& flags, Fleet& fleet, Schedule& schedule)
      : session_(session), flags_(flags), fleet_(fleet), schedule_(schedule) {}

  /// Plans for the tables that are due, within what is left of the budget, and repairs them in turn.
  void run_round();

 private:
  void plan_and_repair(std::span<const Watched> tables, std::int64_t start_ms);
  Plan plan_for(std::span<const Watched> tables);
  void log_new_notes(const Plan& plan, std::span<const Watched> tables);
  void repair(const Watched& table, Plan plan);

  Session& session_;
  const SurveyFlags& flags_;
  Fleet& fleet_;
  Schedule& schedule_;
  Spending spending_;
  /// By `key_of`: what the last plan left undone.
  std::map<std::string, std::string> notes_;
};

}  // namespace icekeel
