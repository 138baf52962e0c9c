#include "advisor/gate.h"

#include "base/calendar.h"
#include "base/hash.h"
#include "base/json/json.h"
#include "base/json/stored.h"
#include "base/random.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::advisor {
namespace {

constexpr StoredFormat approval_format{"icekeel-approval", 1};
constexpr StoredFormat audit_format{"icekeel-audit", 1};
constexpr std::size_t plan_id_digits = 32;

Json steps_in_brief(const plan::Plan& plan) {
  Json steps = Json::array();
  for (const plan::Step& step : plan.steps)
    steps.push_back({{"table", step.table.text}, {"action", to_string(step.action)}});
  return steps;
}

std::string approval_id(const Json& approval) {
  std::string id = text_at(approval, "approval_id");
  if (!parse_uuid(id)) fail_invalid("its approval_id is not a UUID");
  return id;
}

}  // namespace

std::string ApprovalGate::place(std::string_view folder, std::string_view name) const {
  return io::child_of(io::child_of(state_, folder), fmt::format("{}.json", name));
}

void ApprovalGate::record(std::string_view event, const std::string& plan_id, const Json& details) const {
  const std::int64_t now_ms = now_ms_();
  Json json = start_stored_json(audit_format);
  json.update({{"at", format_instant(now_ms)}, {"event", event}, {"by", actor_}, {"plan_id", plan_id}});
  json.update(details);
  // Each record is its own file, since an object store cannot append. The names sort by time.
  const std::string location =
      place("audit", fmt::format("{:013}-{:06}-{:08x}", now_ms, records_++, random_bits() >> 32));
  in_file("audit log", location, [&] { store_->put(location, to_text(json) + "\n"); });
}

std::string ApprovalGate::propose(const plan::Plan& plan, const plan::PlanOrigin& origin) const {
  std::string id = plan::plan_id(plan);
  record("proposed", id, {{"steps", steps_in_brief(plan)}});
  const std::string location = place("plans", id);
  in_file("plan", location, [&] { store_->put(location, plan::format_saved_plan(plan, origin)); });
  return id;
}

Proposed ApprovalGate::find(const std::string& plan_id) const {
  // The id becomes part of a path, and may come from a model.
  const bool is_id =
      plan_id.size() == plan_id_digits && plan_id.find_first_not_of("0123456789abcdef") == std::string::npos;
  const std::string location = is_id ? place("plans", plan_id) : "";
  if (!is_id || !in_file("plan", location, [&] { return store_->stat(location); })) {
    throw Error(ErrorKind::not_found, "no plan of that id has been proposed",
                "Use the whole plan_id of a proposal, with the same --state.");
  }
  return in_file("plan", location, [&] {
    const std::string text = store_->read(location, gib);
    Proposed plan{plan::parse_saved_plan(text), to_hex(hash128(text))};
    if (plan.saved.id != plan_id) fail_invalid("it holds another plan");
    return plan;
  });
}

std::int64_t ApprovalGate::approve(const Proposed& plan, std::int64_t valid_ms) const {
  const std::int64_t expires_ms = now_ms_() + valid_ms;
  const std::string id = random_uuid();
  record("approved", plan.saved.id, {{"approval_id", id}, {"expires_at", format_instant(expires_ms)}});
  Json json = start_stored_json(approval_format);
  json.update({{"approval_id", id},
               {"plan_id", plan.saved.id},
               {"plan_digest", plan.digest},
               {"expires_ms", expires_ms}});
  const std::string location = place("approvals", plan.saved.id);
  in_file("approval", location, [&] { store_->put(location, to_indented_text(json) + "\n"); });
  return expires_ms;
}

std::optional<std::string> ApprovalGate::redeem(const Proposed& plan) const {
  const std::string location = place("approvals", plan.saved.id);
  return in_file("approval", location, [&]() -> std::optional<std::string> {
    if (!store_->stat(location)) return "no person has approved this plan";
    const Json approval = parse_stored_json(store_->read(location, mib), approval_format);
    const std::string id = approval_id(approval);
    const std::string used = place("approvals/used", id);
    if (text_at(approval, "plan_digest") != plan.digest)
      return "the plan differs from the one that was approved";
    if (!store_->stat(used) && now_ms_() >= number_at(approval, "expires_ms"))
      return "its approval has expired";
    if (!store_->put_if_absent(used, to_text({{"at", format_instant(now_ms_())}}) + "\n"))
      return "its approval has been used or withdrawn";
    record("started", plan.saved.id, {{"approval_id", id}});
    return std::nullopt;
  });
}

bool ApprovalGate::revoke(const Proposed& plan) const {
  const std::string location = place("approvals", plan.saved.id);
  return in_file("approval", location, [&] {
    if (!store_->stat(location)) return false;
    const std::string id = approval_id(parse_stored_json(store_->read(location, mib), approval_format));
    // Unlike the other methods, this acts before it logs: an unwritable audit log must not keep an approval
    // alive.
    if (!store_->put_if_absent(place("approvals/used", id),
                               to_text({{"at", format_instant(now_ms_())}}) + "\n"))
      return false;
    record("revoked", plan.saved.id, {{"approval_id", id}});
    return true;
  });
}

ApprovalGate open_gate(const engine::Engine& engine, std::string_view command) {
  // A dry run changes no table, but its proposals and refusals are still logged.
  catalog::Access access = engine.access();
  access.is_dry_run = false;
  const std::string state = engine::state_location(engine);
  const std::string_view user = find_property(access.environment, "USER").value_or("");
  return {catalog::typed_location_store(access, state), state,
          fmt::format("{}{}{}", command, user.empty() ? "" : ", as ", user), current_time_ms};
}

}  // namespace icekeel::advisor
