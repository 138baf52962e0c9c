#include "layout/wording.h"

#include <ranges>

#include "base/text.h"

namespace icekeel::layout {
namespace {

std::string counted_queries(std::int64_t count) {
  return format_count(count) + (count == 1 ? " query" : " queries");
}

}  // namespace

std::string format_share(double share) {
  if (share > 0 && share < 0.0001) return "<0.01%";
  return fmt::format("{:.{}f}%", 100 * share, share >= 0.1 || share == 0 ? 0 : share >= 0.001 ? 1 : 2);
}

std::string describe_payback(const Candidate& candidate) {
  if (!candidate.payback_queries) return "never";
  std::string queries = counted_queries(*candidate.payback_queries);
  if (!candidate.payback_days) return queries;
  return fmt::format(
      "{}, {}", queries,
      *candidate.payback_days < 1 ? "under a day" : counted(to_whole(*candidate.payback_days + 0.5), "day"));
}

std::string describe_verdict(const Advice& advice) {
  const Candidate* best = advice.recommendation();
  return best != nullptr ? fmt::format("Recommended: {}. {}", best->description, advice.reason)
                         : "Leave it alone. " + advice.reason;
}

std::vector<std::string> describe_log(const Advice& advice) {
  const TableWorkload& queries = advice.queries;
  std::vector<std::string> lines = {fmt::format("{} read, {} used, {} skipped", format_count(queries.read),
                                                format_count(queries.used),
                                                format_count(queries.read - queries.used))};
  if (advice.judged_scans < queries.used)
    lines.front() += fmt::format("; judged on a sample of {}", format_count(advice.judged_scans));
  for (const auto& [reason, count] : queries.skipped)
    lines.push_back(fmt::format("{} skipped: {}", format_count(count), reason));
  for (const auto& [reason, count] : advice.ignored_terms)
    lines.push_back(fmt::format("{} with a term that cannot prune: {}", format_count(count), reason));
  return lines;
}

std::vector<std::pair<std::string_view, std::string>> describe_gain(const Advice& advice) {
  const Candidate* best = advice.recommendation();
  if (best == nullptr) return {};
  std::vector<std::string> worse;
  for (const auto [index, shape] : std::views::enumerate(advice.shapes)) {
    if (gets_worse(advice, *best, index)) worse.push_back(shape.description);
  }
  const auto rate = advice.queries.queries_per_day;
  const std::string dollars = rate ? plan::format_dollars(best->saved_usd * *rate * 30) + " a month"
                                   : plan::format_dollars(best->saved_usd * 1000) + " for 1,000 queries";
  std::string payback = fmt::format("{}, in bytes moved", describe_payback(*best));
  if (best->usd_payback_queries)
    payback += fmt::format("; {}, in dollars", counted_queries(*best->usd_payback_queries));
  return {{"Saves", fmt::format("{} for each query, in the columns that it reads: {} where scans are billed",
                                format_bytes(to_whole(best->saved_bytes)), dollars)},
          {"Costs", fmt::format("a rewrite of up to {}: {} in requests and storage, on an object store",
                                format_bytes(advice.bytes), plan::format_dollars(advice.rewrite_usd))},
          {"Pays after", std::move(payback)},
          {"Gets worse", worse.empty() ? "no kind of query in the log" : join(worse, "; ")}};
}

}  // namespace icekeel::layout
