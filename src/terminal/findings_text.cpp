#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "terminal/diagnosis_text.h"

namespace icekeel::terminal {
namespace {

constexpr std::size_t finding_indent = 10;

Tone tone_of(diagnosis::Severity severity) {
  return severity == diagnosis::Severity::high     ? Tone::high
         : severity == diagnosis::Severity::medium ? Tone::medium
                                                   : Tone::low;
}

void render_title(Page& page, const diagnosis::Finding& finding) {
  page.line({{fmt::format("{:<8}", uppercase(to_string(finding.severity))), tone_of(finding.severity)},
             {finding.id, Tone::strong}},
            2);
  page.paragraph(finding.summary, finding_indent);
}

Span size_cell(std::optional<std::int64_t> bytes) {
  return bytes ? format_bytes(*bytes) : "-";
}

}  // namespace

Span health_of(const diagnosis::Diagnosis& diagnosis) {
  if (diagnosis.findings.empty()) return {"ok", Tone::good};
  const diagnosis::Severity worst = diagnosis.findings.front().severity;
  return {to_string(worst), tone_of(worst)};
}

void render_findings(Page& page, const diagnosis::Diagnosis& diagnosis) {
  page.heading("Findings", diagnosis.findings.empty() ? Span("none: this table is healthy", Tone::good)
                                                      : Span("`icekeel explain ID` says more", Tone::faint));
  for (const diagnosis::Finding& finding : diagnosis.findings) {
    if (&finding != diagnosis.findings.data()) page.line();
    render_title(page, finding);
    page.paragraph(finding.advice, finding_indent);
    if (!finding.cost.empty()) page.paragraph({finding.cost, Tone::faint}, finding_indent);
    page.line({{"$ ", Tone::faint}, {finding.command, Tone::accent}}, finding_indent);
  }
}

void render_inventory(Page& page, std::span<const diagnosis::Diagnosis> diagnoses, std::size_t top) {
  std::vector<GridRow> rows;
  for (const diagnosis::Diagnosis& diagnosis : diagnoses) {
    const diagnosis::Inventory& inventory = diagnosis.inventory;
    rows.push_back({{diagnosis.name.text, Tone::strong},
                    health_of(diagnosis),
                    format_count(inventory.data.files),
                    format_bytes(inventory.data.bytes),
                    format_count(inventory.data.records),
                    size_cell(inventory.smallest_file_bytes),
                    size_cell(inventory.mean_file_bytes),
                    size_cell(inventory.largest_file_bytes),
                    format_count(inventory.small_files),
                    format_count(inventory.deletes.files()),
                    format_count(inventory.snapshots),
                    format_count(inventory.partitions)});
  }
  page.grid({left("table"), left("health"), right("files"), right("size"), right("records"),
             right("smallest"), right("mean"), right("largest"), right("small"), right("deletes"),
             right("snapshots"), right("partitions")},
            rows, 0);

  const auto has_findings = [](const diagnosis::Diagnosis& diagnosis) { return !diagnosis.findings.empty(); };
  const std::int64_t unhealthy = std::ranges::count_if(diagnoses, has_findings);
  for (std::size_t shown = 0;
       const diagnosis::Diagnosis& diagnosis : diagnoses | std::views::filter(has_findings)) {
    if (shown++ == top) break;
    page.heading(diagnosis.name.text);
    for (const diagnosis::Finding& finding : diagnosis.findings) {
      render_title(page, finding);
      page.line({{"$ ", Tone::faint}, {finding.command, Tone::accent}}, finding_indent);
    }
  }
  page.line();
  page.more(unhealthy, top);
  page.paragraph(
      unhealthy == 0
          ? Span(fmt::format("No findings in {}.", counted(std::ssize(diagnoses), "table")), Tone::good)
          : Span(fmt::format(
                "Findings in {} of {}. Name one table to see why; `icekeel plan` prints the repair steps.",
                format_count(unhealthy), counted(std::ssize(diagnoses), "table"))),
      0);
}

void render_baseline(Page& page, std::span<const diagnosis::Diagnosis> diagnoses,
                     const diagnosis::BaselineComparison& comparison, std::size_t top) {
  page.heading("Since the baseline");
  page.paragraph(comparison.summary);
  for (const auto& [group, names] : comparison.groups) {
    if (names.empty()) continue;
    const std::size_t shown = std::min(names.size(), std::max<std::size_t>(top, 1));
    const std::string rest =
        shown < names.size()
            ? fmt::format(", and {} more", format_count(std::ssize(names) - static_cast<std::int64_t>(shown)))
            : "";
    const Tone tone = group == "worse" || group == "unreadable" ? Tone::high
                      : group == "better"                       ? Tone::good
                                                                : Tone::plain;
    page.fact(uppercase(group.substr(0, 1)) + group.substr(1),
              {join(std::span(names).first(shown), ", ") + rest, tone});
  }
  for (std::size_t shown = 0;
       const auto& [diagnosis, changes] : std::views::zip(diagnoses, comparison.changes)) {
    if (changes.new_findings.empty() && changes.resolved_findings.empty() && changes.inventory.empty())
      continue;
    if (shown++ == top) break;
    page.heading(
        diagnosis.name.text,
        {changes.verdict == diagnosis::Verdict::added ? "is new since the baseline" : "since the baseline",
         Tone::faint});
    if (!changes.new_findings.empty())
      page.fact("New or worse", {join(changes.new_findings, ", "), Tone::high});
    if (!changes.resolved_findings.empty())
      page.fact("Resolved", {join(changes.resolved_findings, ", "), Tone::good});
    for (const auto& [name, before, after] : changes.inventory)
      page.line(
          {{name + "  ", Tone::faint}, fmt::format("{} → {}", format_count(before), format_count(after))}, 2);
  }
}

}  // namespace icekeel::terminal
