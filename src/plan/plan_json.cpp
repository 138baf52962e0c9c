#include "plan/plan_json.h"

#include "base/json/json.h"
#include "plan/saved_plan.h"
#include "policy/compact_settings.h"

namespace icekeel::plan {
namespace {

Json partitions_json(const Step& step) {
  Json rows = Json::array();
  for (const StepPartition& partition : step.partitions) {
    const PartitionSpec& spec = step.specs.at(partition.spec_id);
    Json row = json_object(6);
    add(row, "partition", partition_label(spec, partition.key));
    add(row, "spec_id", partition.spec_id);
    add(row, "values", partition_json(spec, partition.key));
    add(row, "files_removed", partition.files_removed);
    add(row, "files_added", partition.files_added);
    add(row, "bytes_read", partition.bytes_read);
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

Json to_json(const Forecast& forecast) {
  Json json = Json::object();
  const auto add_change = [&](const std::string& name, const std::optional<Change>& change) {
    if (!change) return;
    add(json, name + "_before", change->before);
    add(json, name + "_removed", change->removed);
    add(json, name + "_added", change->added);
    add(json, name + "_after", change->after());
  };
  add_change("data_files", forecast.data_files);
  add_change("delete_files", forecast.delete_files);
  add_change("manifests", forecast.manifests);
  add_change("snapshots", forecast.snapshots);
  add(json, "bytes_read", forecast.bytes_read);
  add(json, "bytes_freed", or_null(forecast.bytes_freed));
  add(json, "objects_deleted", or_null(forecast.objects_deleted));
  return json;
}

Json to_json(const Step& step) {
  Json json = {{"catalog", or_null(step.table.catalog)},
               {"table", step.table.text},
               {"table_uuid", or_null(step.table_uuid)},
               {"snapshot_id", or_null(step.snapshot_id)},
               {"action", to_string(step.action)},
               {"status", "planned"},
               {"summary", step.summary},
               {"forecast", to_json(step.forecast)},
               {"notes", step.notes}};
  if (step.branch != main_branch) json["branch"] = step.branch;
  if (const auto& cost = step.cost) {
    json["cost"] = {{"read_requests", cost->read_requests},
                    {"write_requests", cost->write_requests},
                    {"requests_usd", cost->requests_usd},
                    {"quarantine_usd", cost->quarantine_usd},
                    {"monthly_storage_usd", or_null(cost->monthly_storage_usd)}};
  }
  if (step.action == policy::Action::compact) {
    json["target_file_bytes"] = step.thresholds.target_file_bytes;
    json["strategy"] = to_string(step.compact.strategy);
    json["sort_order"] = step.sort_order.empty() ? Json() : Json(step.sort_order);
    json["sort_order_id"] = or_null(step.compact.sort_order_id);
  }
  if (step.action == policy::Action::orphans) json["min_age_ms"] = step.orphan_min_age_ms;
  if (step.cleans_metadata) json["clean_expired_metadata"] = true;
  if (step.statistics)
    json.update({{"columns", step.columns}, {"partition_statistics", step.statistics->has_partitions}});
  if (const auto& rows = step.row_expiry) {
    json.update({{"column", step.columns.front()},
                 {"older_than", instant_json(rows->cutoff_ms)},
                 {"exact", rows->is_exact},
                 {"max_share", rows->max_share}});
    json["forecast"]["rows_removed"] = rows->rows;
  }
  if (!step.partitions.empty()) json["partitions"] = partitions_json(step);
  if (step.expiry) {
    const Expiry& expiry = step.expiry->expiry;
    json["retention"] = to_json(step.expiry->retention);
    json["older_than"] = instant_json(expiry.older_than_ms);
    json["refs_removed"] = expiry.refs_removed;
    json["time_travel"] = {{"reaches_back_to", instant_json(expiry.time_travel_from_ms)},
                           {"reaches_back_to_after", instant_json(expiry.time_travel_after_ms)},
                           {"lost_ms", expiry.time_travel_lost_ms}};
  }
  return json;
}

Json to_json(const policy::Retention& retention) {
  return {{"max_snapshot_age_ms", retention.max_age_ms},
          {"max_snapshot_age_source", retention.max_age_source},
          {"min_snapshots_to_keep", retention.min_snapshots},
          {"min_snapshots_to_keep_source", retention.min_snapshots_source},
          {"max_ref_age_ms", or_null(retention.max_ref_age_ms)},
          {"forbidden", retention.forbidden.empty() ? Json() : Json(retention.forbidden)}};
}

Json to_json(const std::vector<PlanNote>& notes) {
  Json json = Json::array();
  for (const PlanNote& note : notes) json.push_back({{"table", note.table.text}, {"message", note.message}});
  return json;
}

Json to_json(const Plan& plan, std::span<const StepSql> sql) {
  Json steps = Json::array();
  for (const Step& step : plan.steps) steps.push_back(to_json(step));
  for (std::size_t i = 0; i < sql.size(); ++i) {
    steps[i]["statements"] = sql[i].statements;
    steps[i]["caveats"] = sql[i].caveats;
  }
  Json json = {{"schema_version", json_schema_version},
               {"plan_id", plan_id(plan)},
               {"steps", std::move(steps)},
               {"notes", to_json(plan.notes)}};
  if (!plan.cost_assumptions.empty()) json["cost_assumptions"] = plan.cost_assumptions;
  return json;
}

}  // namespace icekeel::plan
