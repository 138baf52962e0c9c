#include "terminal/receipt_text.h"

#include <fmt/format.h>

#include <array>

#include "base/calendar.h"
#include "base/json/stored.h"
#include "base/text.h"
#include "base/units.h"
#include "policy/compact_settings.h"

namespace icekeel::terminal {
namespace {

constexpr std::array<const char*, 4> things = {"data_files", "delete_files", "manifests", "snapshots"};

/// Nothing if it is absent or unknown.
std::optional<std::int64_t> figure(const Json& step, const char* side, const std::string& key) {
  if (!has_member(step, side) || !has_member(step.at(side), key.c_str())) return std::nullopt;
  const Json& value = step.at(side).at(key);
  return value.is_number_integer() ? std::optional(value.get<std::int64_t>()) : std::nullopt;
}

/// "577 → 12".
std::string change_text(const Json& step, const char* side, const std::string& thing) {
  const auto before = figure(step, side, thing + "_before");
  const auto after = figure(step, side, thing + "_after");
  return before && after ? fmt::format("{} → {}", format_count(*before), format_count(*after)) : "";
}

bool changes(const Json& step, const char* side, const std::string& thing) {
  return figure(step, side, thing + "_removed") > 0 || figure(step, side, thing + "_added") > 0;
}

Span status_span(const std::string& status) {
  if (status == "planned") return {"not finished", Tone::medium};
  return {status, status == "done" ? Tone::good : status == "skipped" ? Tone::medium : Tone::high};
}

std::vector<GridRow> comparison(const Json& step) {
  std::vector<GridRow> rows;
  for (const std::string thing : things) {
    if (!changes(step, "forecast", thing) && !changes(step, "actual", thing)) continue;
    rows.push_back({replace_all(thing, "_", " "),
                    change_text(step, "forecast", thing),
                    {change_text(step, "actual", thing), Tone::accent}});
  }
  using Figure = std::optional<std::int64_t>;
  const auto compare = [&](const char* label, Figure forecast, const char* key,
                           std::string (*format)(std::int64_t)) {
    const auto actual = figure(step, "actual", key);
    if (forecast.value_or(0) == 0 && actual.value_or(0) == 0) return;
    rows.push_back({label,
                    forecast.transform(format).value_or(""),
                    {actual.transform(format).value_or("unknown"), Tone::accent}});
  };
  const auto forecast = [&](const char* key) { return figure(step, "forecast", key); };
  const auto at_once = [&](const char* in_all, const char* waiting) {
    return forecast(in_all).transform([&](std::int64_t all) { return all - forecast(waiting).value_or(0); });
  };
  compare("read", forecast("bytes_read"), "bytes_read", format_bytes);
  compare("objects quarantined", forecast("objects_quarantined"), "objects_quarantined", format_count);
  compare("in quarantine", forecast("bytes_quarantined"), "bytes_quarantined", format_bytes);
  compare("objects deleted", at_once("objects_deleted", "objects_quarantined"), "objects_deleted",
          format_count);
  compare("freed", at_once("bytes_freed", "bytes_quarantined"), "bytes_freed", format_bytes);
  return rows;
}

/// Empty for other steps than `compact`, and in a receipt of a release that did not record it.
std::string strategy_of(const Json& step) {
  return policy::describe_strategy(optional_text_at(step, "strategy").value_or(""),
                                   optional_text_at(step, "sort_order").value_or(""));
}

std::string gist(const Json& step) {
  std::vector<std::string> parts;
  for (const std::string thing : things) {
    if (changes(step, "actual", thing))
      parts.push_back(replace_all(thing, "_", " ") + " " + change_text(step, "actual", thing));
  }
  if (const auto objects = figure(step, "actual", "objects_quarantined"); objects > 0)
    parts.push_back(counted(*objects, "object") + " quarantined");
  if (const auto bytes = figure(step, "actual", "bytes_freed"); bytes > 0)
    parts.push_back(format_bytes(*bytes) + " freed");
  if (has_member(step, "strategy")) parts.push_back(strategy_of(step));
  if (const auto reason = optional_text_at(step, "reason")) parts.push_back(*reason);
  return join(parts, ", ");
}

}  // namespace

void render_outcome(Page& page, const Json& step) {
  const std::string status = text_at(step, "status");
  const auto seconds = static_cast<double>(number_at(step, "duration_ms")) / second_ms;
  page.line({{text_at(step, "table"), Tone::strong},
             "  ",
             {text_at(step, "action"), Tone::strong},
             "  ",
             status_span(status),
             {status == "done" ? fmt::format(" in {:.2f} s", seconds) : "", Tone::faint}});
  if (const auto reason = optional_text_at(step, "reason")) page.paragraph(*reason);
  if (status == "done" || !list_at(step, "snapshots_committed").empty())
    page.grid({left(""), right("forecast"), right("actual")}, comparison(step));
  if (has_member(step, "strategy"))
    page.paragraph({fmt::format("Strategy: {}.", strategy_of(step)), Tone::faint});
  for (const std::string& remark : texts_at(step, "remarks")) page.paragraph({remark, Tone::faint});
}

void render_receipt(Page& page, const Json& receipt) {
  const auto started = parse_instant(text_at(receipt, "started_at"));
  page.line({{started ? format_minute(started->epoch_ms()) : "", Tone::strong},
             "  " + text_at(receipt, "command") + "  ",
             {text_at(receipt, "receipt_id"), Tone::faint},
             {has_member(receipt, "finished_at") ? "" : "  killed, or still running", Tone::medium}});
  std::vector<GridRow> rows;
  for (const Json& step : list_at(receipt, "steps")) {
    rows.push_back(
        {text_at(step, "table"), text_at(step, "action"), status_span(text_at(step, "status")), gist(step)});
  }
  page.grid({left("table"), left("step"), left("status"), left("what happened")}, rows);
}

}  // namespace icekeel::terminal
