#include "terminal/receipt_text.h"

#include <fmt/format.h>

#include <array>

#include "base/calendar.h"
#include "base/json/stored.h"
#include "base/text.h"
#include "base/units.h"
#include "plan/costs.h"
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

/// "load 12 rows", from the words of a change, or from its counts where it kept no words.
std::vector<std::string> change_parts(const Json& step) {
  std::vector<std::string> parts = texts_at(step, "changes");
  if (!parts.empty()) return parts;
  for (const auto& [key, value] : object_at(step, "actual").items()) {
    if (key != "attempts" && key != "format_version" && figure(step, "actual", key) > 0)
      parts.push_back(fmt::format("{} {}", replace_all(key, "_", " "), format_count(value)));
  }
  return parts;
}

/// "ana on host-1". Empty for a receipt that does not say.
std::string author_of(const Json& receipt) {
  const auto user = optional_text_at(receipt, "user");
  return user ? fmt::format("{} on {}", *user, optional_text_at(receipt, "host").value_or("")) : "";
}

void render_receipt_title(Page& page, const Json& receipt) {
  const auto started = parse_instant(text_at(receipt, "started_at"));
  page.line({{started ? format_minute(started->epoch_ms()) : "", Tone::strong},
             "  " + text_at(receipt, "command") + "  ",
             {text_at(receipt, "receipt_id"), Tone::faint},
             {has_member(receipt, "user") ? "  by " + author_of(receipt) : "", Tone::faint},
             {has_member(receipt, "finished_at") ? "" : "  killed, or still running", Tone::medium}});
}

}  // namespace

std::string describe_outcome(const Json& step) {
  if (has_member(step, "changes"))
    return optional_text_at(step, "reason").value_or(join(change_parts(step), ", "));
  std::vector<std::string> parts;
  for (const std::string thing : things) {
    if (changes(step, "actual", thing))
      parts.push_back(replace_all(thing, "_", " ") + " " + change_text(step, "actual", thing));
  }
  if (const auto objects = figure(step, "actual", "objects_quarantined"); objects > 0)
    parts.push_back(counted(*objects, "object") + " quarantined");
  if (const auto bytes = figure(step, "actual", "bytes_freed"); bytes > 0)
    parts.push_back(format_bytes(*bytes) + " freed");
  if (has_member(step, "strategy") && !parts.empty()) parts.push_back(strategy_of(step));
  if (const auto reason = optional_text_at(step, "reason")) parts.push_back(*reason);
  return join(parts, ", ");
}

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

void render_whole_receipt(Page& page, const Json& receipt) {
  render_receipt_title(page, receipt);
  if (const auto catalog = optional_text_at(receipt, "catalog_address")) page.fact("Catalog", *catalog);
  if (const auto policy = optional_text_at(receipt, "policy")) page.fact("Policy", *policy);
  for (const Json& step : list_at(receipt, "steps")) {
    page.line();
    if (has_member(step, "duration_ms")) {
      render_outcome(page, step);
    } else {
      page.line({{text_at(step, "table") + "  " + text_at(step, "action") + "  ", Tone::strong},
                 status_span(text_at(step, "status"))});
      page.paragraph(describe_outcome(step));
    }
    if (has_member(step, "snapshots_committed") && !list_at(step, "snapshots_committed").empty())
      page.paragraph(
          {fmt::format("Snapshots: {}.", join(texts_at(step, "snapshots_committed"), ", ")), Tone::faint});
  }
}

void render_savings(Page& page, const Json& totals) {
  const auto at = [&](const char* key) { return totals.at(key).get<std::int64_t>(); };
  const auto edge = [&](const char* word, const char* key) {
    const auto instant = optional_text_at(totals, key).and_then(parse_instant);
    return instant ? fmt::format(" {} {}", word, format_minute(instant->epoch_ms())) : "";
  };
  page.line({{"Totals" + edge("from", "since") + edge("until", "until"), Tone::strong}});
  page.fact("Steps", fmt::format("{} done, {} failed", format_count(at("steps_done")),
                                 format_count(at("steps_failed"))));
  page.fact("Compacted",
            fmt::format("{} {} to open; {} read", counted(std::abs(at("files_removed")), "file"),
                        at("files_removed") < 0 ? "more" : "fewer", format_bytes(at("bytes_read"))));
  page.fact("Freed", fmt::format("{}, in {}", format_bytes(at("bytes_freed")),
                                 counted(at("objects_deleted"), "file")));
  page.fact("Waiting", format_bytes(at("bytes_waiting")) + " in quarantine");
  const double usd = totals.at("usd_saved_per_month");
  page.fact(usd < 0 ? "Costs" : "Saves",
            {fmt::format("{} and {} a month", counted(std::abs(at("requests_saved_per_month")), "request"),
                         usd == 0 ? "$0" : plan::format_dollars(usd)),
             Tone::accent});
  page.line();
  page.paragraph({text_at(totals, "assumptions"), Tone::faint}, 0);
}

void render_receipt(Page& page, const Json& receipt) {
  render_receipt_title(page, receipt);
  std::vector<GridRow> rows;
  for (const Json& step : list_at(receipt, "steps")) {
    rows.push_back({text_at(step, "table"), text_at(step, "action"), status_span(text_at(step, "status")),
                    describe_outcome(step)});
  }
  page.grid({left("table"), left("step"), left("status"), left("what happened")}, rows);
}

}  // namespace icekeel::terminal
