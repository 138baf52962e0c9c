#pragma once

// The approval gate between a proposed plan and a table. docs/reference/stored-formats.md gives the formats
// of its files.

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

/// A proposed plan, as read from the state folder.
struct Proposed {
  plan::SavedPlan saved;
  /// The hash of the plan's whole file, which also says where its tables are.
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

  /// Stores the plan as a proposal, and returns its id.
  std::string propose(const plan::Plan& plan, const plan::PlanOrigin& origin) const;
  /// Throws for an id that was never proposed, or whose file has been changed.
  Proposed find(const std::string& plan_id) const;

  /// Call this only on a person's explicit approval. Returns when the approval expires.
  std::int64_t approve(const Proposed& plan, std::int64_t valid_ms) const;
  /// Consumes the plan's approval. Of concurrent callers, only one succeeds. Returns why the plan may not
  /// run, or nothing if it may.
  std::optional<std::string> redeem(const Proposed& plan) const;

  /// Withdraws the plan's approval. Returns whether there was an unused one.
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
