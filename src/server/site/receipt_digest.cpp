#include "server/site/receipt_digest.h"

#include <algorithm>
#include <set>

#include "base/json/stored.h"
#include "engine/receipts/store.h"
#include "terminal/receipt_text.h"

namespace icekeel::server {
namespace {

constexpr std::size_t max_recent_receipts = 100;
constexpr std::size_t max_recent_steps = 500;
constexpr std::size_t max_table_receipts = 5;
constexpr std::int64_t max_document_bytes = 16 * mib;

}  // namespace

Json step_entries(const Json& receipt, std::string_view table) {
  Json entries = Json::array();
  for (const Json& step : receipt.at("steps")) {
    if (entries.size() == max_recent_steps) break;
    if (!table.empty() && text_at(step, "table") != table) continue;
    Json entry = {{"is_repair", !step.contains("changes")}, {"outcome", terminal::describe_outcome(step)}};
    for (const char* key : {"receipt_id", "started_at", "command", "user", "host"})
      entry[key] = or_null(optional_text_at(receipt, key));
    for (const char* key : {"table", "action", "status"}) entry[key] = step.at(key);
    entries.push_back(std::move(entry));
  }
  return entries;
}

void ReceiptDigester::add_recent(std::span<const std::string> ids, ReceiptDigest& digest) {
  const engine::StateFolder state = engine::open_state_folder(engine_);
  std::map<std::string, Recent> kept;
  std::string texts;
  for (const std::string& id : ids) {
    if (std::ssize(texts) > max_document_bytes) break;
    auto known = recent_.extract(id);
    Recent recent = known ? std::move(known.mapped()) : Recent();
    try {
      if (!recent.is_finished) {
        const Json receipt = engine::read_receipt(state, id);
        recent = {to_text(receipt), step_entries(receipt), has_member(receipt, "finished_at")};
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::not_found) break;  // It was pruned, and so were the older ones.
      throw;
    }
    if (kept.size() < max_recent_receipts) texts += (texts.empty() ? "" : ",") + recent.text;
    for (const Json& entry : recent.entries) {
      if (digest.recent.size() < max_recent_steps) digest.recent.push_back(entry);
    }
    kept.emplace(id, std::move(recent));
  }
  recent_ = std::move(kept);
  digest.document = fmt::format(R"({{"schema_version":{},"receipts":[{}]}})", json_schema_version, texts);
}

ReceiptDigest ReceiptDigester::digest(std::int64_t now_ms) {
  if (!totals_) totals_.emplace(engine::open_state_folder(engine_));
  totals_->update(now_ms);

  const auto is_ours = [&](const std::string& catalog, const std::string&) { return catalog == catalog_; };
  const std::int64_t month_start_ms = (divide_down(now_ms, day_ms) - 29) * day_ms;
  ReceiptDigest digest{
      .month = savings_json(totals_->between(month_start_ms, INT64_MAX, is_ours), engine_.prices()),
      .ever = savings_json(totals_->between(INT64_MIN, INT64_MAX, is_ours), engine_.prices())};
  const auto keep_newest = [](std::vector<std::string>& ids, const std::string& id, std::size_t most) {
    const auto place = std::ranges::lower_bound(ids, id, std::greater{});
    if (place == ids.end() ? ids.size() < most : *place != id) ids.insert(place, id);
    if (ids.size() > most) ids.pop_back();
  };
  std::vector<std::string> newest;
  // Repairs are kept apart, or a busy loader would push them out of sight.
  std::vector<std::string> repairs;
  std::map<std::string, std::string> last_repairs;
  totals_->for_each(
      [&](const std::string& catalog, const std::string& table, const engine::DayTotals::Entry& entry) {
        if (catalog != catalog_) return;
        if (!entry.last_repair_id.empty()) {
          keep_newest(repairs, entry.last_repair_id, max_recent_receipts);
          last_repairs[table] = std::max(last_repairs[table], entry.last_repair_id);
        }
        std::vector<std::string>& its_ids = digest.ids_of_table[table];
        for (const std::string& id : entry.receipt_ids) {
          keep_newest(its_ids, id, max_table_receipts);
          keep_newest(newest, id, max_recent_receipts);
        }
      });
  for (const std::string& id : repairs) keep_newest(newest, id, SIZE_MAX);
  for (const auto& [table, id] : last_repairs) keep_newest(digest.ids_of_table[table], id, SIZE_MAX);
  add_recent(newest, digest);
  return digest;
}

}  // namespace icekeel::server
