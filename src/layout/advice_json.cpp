#include <ranges>

#include "base/json/json.h"
#include "layout/advice.h"

namespace icekeel::layout {
namespace {

Json reasons_json(const ReasonCounts& counts) {
  Json reasons = Json::array();
  for (const auto& [reason, count] : counts) reasons.push_back({{"reason", reason}, {"queries", count}});
  return reasons;
}

Json forecast_json(const ReadForecast& forecast) {
  return {{"share_read", forecast.share_read},
          {"row_group_share_read", forecast.row_group_share_read},
          {"files_read", forecast.files_read},
          {"row_groups_read", forecast.row_groups_read},
          {"data_files", forecast.files}};
}

Json candidate_json(const Advice& advice, const Candidate& candidate) {
  Json json = {{"kind", candidate.kind},
               {"columns", candidate.columns},
               {"bloom_filters", candidate.bloom_filters},
               {"partition_spec", candidate.spec ? Json(describe(*candidate.spec)) : Json()},
               {"description", candidate.description},
               {"is_stored", candidate.is_stored}};
  json.update(forecast_json(candidate.forecast));
  json.update({{"saved_bytes_per_query", to_whole(candidate.saved_bytes)},
               {"saved_usd_per_query", candidate.saved_usd},
               {"payback_queries", or_null(candidate.payback_queries)},
               {"payback_days", or_null(candidate.payback_days)},
               {"usd_payback_queries", or_null(candidate.usd_payback_queries)},
               {"gets_worse", Json::array()}});
  for (const auto [index, shape] : std::views::enumerate(advice.shapes)) {
    if (gets_worse(advice, candidate, index)) json["gets_worse"].push_back(shape.description);
  }
  return json;
}

}  // namespace

Json to_json(const Advice& advice) {
  const TableWorkload& queries = advice.queries;
  const Candidate* recommended = advice.recommendation();
  Json shapes = Json::array();
  for (const auto [index, shape] : std::views::enumerate(advice.shapes)) {
    shapes.push_back(
        {{"filters", shape.description},
         {"share_of_queries", shape.share},
         {"read_now", advice.current.value().by_shape[index]},
         {"read_after", recommended != nullptr ? Json(recommended->forecast.by_shape[index]) : Json()}});
  }
  Json candidates = Json::array();
  for (const Candidate& candidate : advice.candidates)
    candidates.push_back(candidate_json(advice, candidate));
  return {{"catalog", or_null(advice.table.catalog)},
          {"table", advice.table.text},
          {"data_bytes", advice.bytes},
          {"layout", or_null(advice.stored_layout)},
          {"queries",
           {{"read", queries.read},
            {"used", queries.used},
            {"skipped", queries.read - queries.used},
            {"skipped_because", reasons_json(queries.skipped)},
            {"judged", advice.judged_scans},
            {"terms_that_cannot_prune", reasons_json(advice.ignored_terms)},
            {"per_day", or_null(queries.queries_per_day)}}},
          {"current", or_null(advice.current.transform(forecast_json))},
          {"recommended", recommended != nullptr ? candidate_json(advice, *recommended) : Json()},
          {"reason", advice.reason},
          {"rewrite", {{"bytes_read", advice.bytes}, {"usd", advice.rewrite_usd}}},
          {"notes", advice.notes},
          {"shapes", std::move(shapes)},
          {"candidates", std::move(candidates)}};
}

}  // namespace icekeel::layout
