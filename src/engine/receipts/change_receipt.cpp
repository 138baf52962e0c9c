#include "engine/receipts/change_receipt.h"

#include <algorithm>
#include <array>

#include "base/cancellation.h"
#include "base/secrets.h"
#include "engine/receipts/store.h"
#include "engine/receipts/totals.h"
#include "maintain/receipt.h"

namespace icekeel::engine {
namespace {

bool may_quote_rows(const ChangeSummary& change) {
  constexpr std::array<std::string_view, 5> actions = {"load", "merge", "delete", "update", "revert"};
  return std::ranges::contains(actions, change.action);
}

std::string_view cause_without_values(const Error& error) {
  switch (error.kind()) {
    case ErrorKind::denied: return "the store or the catalog refused access";
    case ErrorKind::cancelled: return "it was interrupted";
    case ErrorKind::io: return "the store or the catalog failed, or another writer came first";
    case ErrorKind::not_found: return "a table or a file was missing";
    default: return "the input or the table was refused";
  }
}

Json change_step(const ChangeResult& result) {
  const ChangeSummary& change = result.summary;
  Json step = {{"catalog", or_null(change.table.catalog)},
               {"table", without_secrets(change.table.text)},
               {"action", change.action},
               {"status", to_string(result.status)},
               {"changes", Json::array()},
               {"actual", Json::object()},
               {"snapshots_committed", Json::array()}};
  for (const auto& [key, value] : change.details.items()) {
    const bool is_counted = result.status != maintain::StepStatus::planned && value.is_number_integer();
    if (is_counted &&
        (result.status == maintain::StepStatus::done || key == "bytes_freed" || key == "objects_deleted"))
      step["actual"][key] = value;
  }
  if (result.snapshot_id) step["snapshots_committed"].push_back(std::to_string(*result.snapshot_id));
  if (!may_quote_rows(change)) {
    for (const std::string& effect : change.effects) step["changes"].push_back(without_secrets(effect));
  }
  if (!result.failures.empty()) {
    const Error& error = result.failures.front();
    step["reason"] = may_quote_rows(change) ? cause_without_values(error) : error.what();
  }
  return step;
}

}  // namespace

Json take_side_effects(ReceiptLink& link) {
  Json json = Json::object();
  for (const auto& [key, count] : {std::pair("side_files_deleted", &link.side_files_deleted),
                                   std::pair("side_bytes_freed", &link.side_bytes_freed),
                                   std::pair("bytes_left_quarantine", &link.bytes_left_quarantine)}) {
    if (const std::int64_t taken = count->exchange(0); taken > 0) json[key] = taken;
  }
  return json;
}

void ChangeReceipt::start(const ChangeSummary& change) {
  if (started_) return;
  id_ = maintain::new_receipt_id(current_time_ms());
  save({change}, /*is_finished=*/false);
  started_ = change;
  engine_.resources().receipt->receipt_id = id_;
}

std::string ChangeReceipt::finish(const ChangeResult& result) {
  if (!std::exchange(started_, std::nullopt)) return {};
  save(result, /*is_finished=*/true);
  prune_receipts_daily(engine_);
  return id_;
}

void ChangeReceipt::fail(const Error& error) {
  if (started_) finish({.summary = *started_, .status = maintain::StepStatus::failed, .failures = {error}});
}

void ChangeReceipt::save(const ChangeResult& result, bool is_finished) {
  const Uncancellable so_that_a_cancelled_run_is_recorded;
  Json step = change_step(result);
  step.update(take_side_effects(*engine_.resources().receipt));
  try {
    save_receipt(engine_, {{"receipt_id", id_},
                           {"command", result.summary.action},
                           {"started_at", instant_json(receipt_time_ms(id_))},
                           {"finished_at", is_finished ? instant_json(current_time_ms()) : Json()},
                           {"steps", Json::array({std::move(step)})}});
  } catch (const Error& error) {
    if (!is_finished && !engine_.chosen_state_folder().empty()) throw;
    if (is_finished)
      engine_.events().warn(fmt::format("no receipt is kept: {}. Pass --state.", error.what()));
  }
}

}  // namespace icekeel::engine
