#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_other_owners(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  if (analysis.ownership.others.empty()) return;
  const table::OtherOwner& owner = analysis.ownership.others.front();
  // A repair by any other engine would do the same harm, so no command is offered.
  for (Finding& finding : findings) {
    if (!analysis.ownership.is_read_only()) break;
    finding.advice += " Do that with the tools of the format that owns the table.";
    finding.command = inspect_command(input, "properties");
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
       // Only a person knows whether the other owner still uses the files, so the command is a dry run of
       // `claim`.
       can_claim ? table_command(input, "claim", {"--dry-run"}) : inspect_command(input, "properties")});
}

}  // namespace icekeel::diagnosis
