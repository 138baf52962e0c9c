#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_other_owners(const RuleInput& subject, Findings& findings) {
  const analysis::TableAnalysis& analysis = subject.analysis;
  if (analysis.ownership.others.empty()) return;
  const table::OtherOwner& owner = analysis.ownership.others.front();
  // Any engine's repair would do the harm that ours is kept from.
  for (Finding& finding : findings) {
    if (!analysis.ownership.is_read_only()) break;
    finding.advice += " Do that with the tools of the format that owns the table.";
    finding.command = inspect_command(subject, "properties");
  }
  Json reasons = Json::array();
  for (const table::OtherOwner& other : analysis.ownership.others) reasons.push_back(other.reason);
  const bool can_claim = analysis.table.operations && !analysis.table.operations->traits.is_nessie;
  findings.push_back(
      {"shared-files",
       owner.kind == table::OwnerKind::second_catalog ? Severity::medium : Severity::low,
       fmt::format(
           "{}: {}.",
           analysis.ownership.is_read_only() ? "The table is read-only" : "Nothing is expired or deleted",
           owner.reason),
       table::ownership_advice(analysis.table, owner),
       {{"owner", to_string(owner.kind)},
        {"read_only", analysis.ownership.is_read_only()},
        {"reasons", std::move(reasons)}},
       // Only a person knows whether the other owner has let go, so the command just shows what a claim would
       // do.
       can_claim ? table_command(subject, "claim", {"--dry-run"}) : inspect_command(subject, "properties")});
}

}  // namespace icekeel::diagnosis
