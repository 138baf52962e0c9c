#pragma once

// What stands between a proposal and a table. docs/reference/stored-formats.md gives the formats of its
// files.

#include <functional>
#include <memory>
#include <string>

#include "base/json/fwd.h"
#include "base/units.h"
#include "engine/engine.h"
#include "io/store.h"
#include "plan/saved_plan.h"

namespace icekeel::advisor {

constexpr std::int64_t default_approval_ms = hour_ms;

/// A plan as it was read from the state folder.
struct Proposed {
  plan::SavedPlan saved;
  /// Of its whole file, which also says where its tables are.
  std::string digest;
};

/// Keeps proposals, approvals and the audit log in a state folder, which processes may share. Each method
/// writes its audit record before it takes effect, and throws if it cannot.
class ApprovalGate {
 public:
  /// `actor` says in the log which command is acting, and for whom.
  ApprovalGate(std::shared_ptr<const io::Store> store, std::string state, std::string actor,
               std::function<std::int64_t()> now_ms)
      : store_(std::move(store)),
        state_(std::move(state)),
        actor_(std::move(actor)),
        now_ms_(std::move(now_ms)) {}

  /// Returns its id.
  std::string propose(const plan::Plan& plan, const plan::PlanOrigin& origin) const;
  /// Throws for an id that was never proposed, or whose file has been changed.
  Proposed find(const std::string& plan_id) const;

  /// Only for a person's word. Returns when it expires.
  std::int64_t approve(const Proposed& plan, std::int64_t valid_ms) const;
  /// Uses its approval up. Of many callers, one wins. Otherwise it returns why the plan may not run.
  std::optional<std::string> redeem(const Proposed& plan) const;

  /// Withdraws its approval. Returns whether there was one left to withdraw.
  bool revoke(const Proposed& plan) const;

  /// `event` is such as "refused".
  void record(std::string_view event, const std::string& plan_id, const Json& details) const;

 private:
  std::string place(std::string_view folder, std::string_view name) const;

  std::shared_ptr<const io::Store> store_;
  std::string state_;
  std::string actor_;
  std::function<std::int64_t()> now_ms_;
  mutable int records_ = 0;
};

/// The gate in the engine's state folder. `command` names the caller in the audit log.
ApprovalGate open_gate(const engine::Engine& engine, std::string_view command);

}  // namespace icekeel::advisor
