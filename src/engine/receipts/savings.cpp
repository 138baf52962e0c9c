#include "engine/receipts/savings.h"

#include <algorithm>
#include <array>

#include "base/json/stored.h"
#include "base/units.h"

namespace icekeel::engine {
namespace {

constexpr auto total_members = std::to_array<std::pair<const char*, std::int64_t StepTotals::*>>({
    {"steps_done", &StepTotals::steps_done},
    {"steps_failed", &StepTotals::steps_failed},
    {"bytes_read", &StepTotals::bytes_read},
    {"files_removed", &StepTotals::files_removed},
    {"objects_deleted", &StepTotals::objects_deleted},
    {"bytes_freed", &StepTotals::bytes_freed},
    {"bytes_quarantined", &StepTotals::bytes_quarantined},
    {"bytes_left_quarantine", &StepTotals::bytes_left_quarantine},
});

/// Zero if it is absent or unknown. The limit keeps the sums of damaged receipts from overflowing.
std::int64_t count_in(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number_integer()
             ? std::clamp<std::int64_t>(found->get<std::int64_t>(), 0, std::int64_t{1} << 52)
             : 0;
}

}  // namespace

StepTotals& StepTotals::operator+=(const StepTotals& more) {
  for (const auto& [key, member] : total_members)
    this->*member = std::min(this->*member + more.*member, INT64_MAX / 2);
  return *this;
}

StepTotals totals_of_step(const Json& step) {
  const std::string status = text_at(step, "status");
  const Json actual = step.value("actual", Json::object());
  StepTotals totals{
      .steps_done = status == "done" ? 1 : 0,
      .steps_failed = status == "failed" || status == "conflict" || status == "unknown" ? 1 : 0,
      .bytes_read = count_in(actual, "bytes_read"),
      .objects_deleted = count_in(actual, "objects_deleted") + count_in(step, "side_files_deleted"),
      .bytes_freed = count_in(actual, "bytes_freed") + count_in(step, "side_bytes_freed"),
      .bytes_quarantined = count_in(actual, "bytes_quarantined"),
      .bytes_left_quarantine = count_in(step, "bytes_left_quarantine")};
  if (!text_at(step, "action").starts_with("compact")) return totals;
  for (const std::string kind : {"data_files", "delete_files", "manifests"})
    totals.files_removed += count_in(actual, kind + "_removed") - count_in(actual, kind + "_added");
  return totals;
}

Json to_json(const StepTotals& totals) {
  Json json = Json::object();
  for (const auto& [key, member] : total_members) json[key] = totals.*member;
  return json;
}

StepTotals parse_step_totals(const Json& json) {
  StepTotals totals;
  for (const auto& [key, member] : total_members)
    totals.*member = std::clamp(json.at(key).get<std::int64_t>(), -INT64_MAX / 2, INT64_MAX / 2);
  return totals;
}

Json savings_json(const PeriodTotals& totals, const plan::Prices& prices, std::int64_t scans_per_day) {
  const double requests = static_cast<double>(totals.steps.files_removed) * plan::requests_per_file *
                          static_cast<double>(scans_per_day) * 30;
  Json json = to_json(totals.steps);
  json.update(
      {{"bytes_waiting", totals.bytes_waiting},
       {"requests_saved_per_month", to_whole(requests)},
       {"usd_saved_per_month",
        (requests * prices.thousand_reads / 1000) + plan::monthly_usd(totals.steps.bytes_freed, prices)},
       {"assumptions",
        fmt::format(
            "Savings assume that each table is scanned whole {} a day, that a file costs a scan {} requests, "
            "and prices of ${:g} for 1,000 reads and ${:g} for a GiB-month. Engine time and the cost of the "
            "repairs are left out.{}",
            scans_per_day == 1 ? "once" : counted(scans_per_day, "time"), plan::requests_per_file,
            prices.thousand_reads, prices.gib_month,
            totals.has_whole_days ? " Where receipts have been pruned, whole days are counted." : "")}});
  return json;
}

}  // namespace icekeel::engine
