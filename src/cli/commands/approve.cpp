#include "advisor/gate.h"
#include "base/json/json.h"
#include "cli/command.h"
#include "cli/confirm.h"
#include "plan/plan_json.h"
#include "terminal/plan_text.h"

namespace icekeel::cli {
namespace {

constexpr std::int64_t max_approval_ms = 7 * day_ms;

struct ApproveFlags {
  std::string plan_id;
  std::optional<std::int64_t> valid_ms;
  bool revokes = false;
};

void revoke_approval(Session& session, const advisor::ApprovalGate& gate, const advisor::Proposed& plan) {
  const bool was_live = !session.is_dry_run() && gate.revoke(plan);
  if (session.wants_json()) {
    session.finish_json({{"plan_id", plan.saved.id}, {"status", was_live ? "revoked" : "unchanged"}});
  } else {
    session.streams().print(was_live               ? "Its approval is withdrawn.\n"
                            : session.is_dry_run() ? "This is a dry run: nothing has been changed.\n"
                                                   : "It has no unused approval.\n");
  }
}

void run_approve(const ApproveFlags& flags, Session& session) {
  const std::int64_t valid_ms = flags.valid_ms.value_or(advisor::default_approval_ms);
  if (valid_ms <= 0 || valid_ms > max_approval_ms)
    throw Error(ErrorKind::usage, "--expires-in: an approval lasts from 1s to 7d");
  const advisor::ApprovalGate gate =
      advisor::open_gate(session.engine(), session.is_confirmed() ? "approve --yes" : "approve");
  const advisor::Proposed plan = gate.find(flags.plan_id);
  if (flags.revokes) return revoke_approval(session, gate, plan);
  std::optional<std::int64_t> expires_ms;
  if (confirm(session,
              [&](const terminal::Screen& screen) { return terminal::proposal_text(screen, plan.saved); })) {
    expires_ms = gate.approve(plan, valid_ms);
  } else if (!session.is_dry_run() && can_ask()) {
    gate.revoke(plan);  // The latest answer stands.
    gate.record("refused", plan.saved.id, {{"reason", "the person declined this plan"}});
  }
  if (session.wants_json()) {
    session.finish_json({{"plan_id", plan.saved.id},
                         {"status", expires_ms ? "approved" : "planned"},
                         {"expires_at", instant_json(expires_ms)},
                         {"steps", to_json(plan.saved.outline())["steps"]}});
  } else if (expires_ms) {
    session.streams().print(
        fmt::format("Approved, for one execution before {}. Ask the advisor to execute this plan's id.\n",
                    format_minute(*expires_ms)));
  }
}

Runner declare_approve(Flags& flags) {
  auto options = std::make_shared<ApproveFlags>();
  flags.argument("PLAN_ID", options->plan_id, /*required=*/true,
                 "The id of a plan that `advise` or `mcp` proposed");
  flags.age("--expires-in", options->valid_ms, "How long the approval lasts. Default: 1h; at most 7d");
  flags.toggle("--revoke", options->revokes, "Withdraw the plan's approval instead");
  return [options](Session& session) { run_approve(*options, session); };
}

}  // namespace

Command approve_command() {
  return {"approve", "Let an advisor carry out one proposed plan, once",
          "  icekeel approve 5f1c0e6a9b2d4c7e8a3f6b1d0c9e7a24\n"
          "  icekeel approve 5f1c0e6a9b2d4c7e8a3f6b1d0c9e7a24 --expires-in 10m",
          declare_approve};
}

}  // namespace icekeel::cli
