#include "plan/saved_plan.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <ranges>

#include "base/hash.h"
#include "base/json/stored.h"
#include "base/text.h"
#include "plan/plan_json.h"
#include "policy/compact_settings.h"

namespace icekeel::plan {
namespace {

/// Version 2 adds a step's branch and layout, `expire-rows`, `analyze`, and the cleaning of metadata. A plan
/// that has none of those is written as version 1, which earlier releases read.
constexpr StoredFormat plan_format{"icekeel-plan", 2};
constexpr std::size_t hash_digits = 16;

int id_at(const Json& json, const char* key) {
  const std::int64_t id = number_at(json, key);
  if (id > std::numeric_limits<int>::max()) fail_invalid("'{}' is out of range", key);
  return static_cast<int>(id);
}

std::string save_group(std::span<const std::uint64_t> group) {
  std::string hashes;
  for (const std::uint64_t hash : group) fmt::format_to(std::back_inserter(hashes), "{:016x}", hash);
  return hashes;
}

double share_at(const Json& json, const char* key) {
  const Json& share = member_or_null(json, key);
  if (!share.is_number() || share < 0) fail_invalid("'{}' must be a share", key);
  return share.get<double>();
}

Json save(const StepPartition& partition) {
  Json groups = Json::array();
  for (const auto& group : partition.file_groups) groups.push_back(save_group(group));
  Json json = json_object(9);
  add(json, "spec_id", partition.spec_id);
  add(json, "key", to_hex(partition.key));
  add(json, "files_removed", partition.files_removed);
  add(json, "files_added", partition.files_added);
  add(json, "bytes_read", partition.bytes_read);
  add(json, "has_position_deletes", partition.has_position_deletes);
  add(json, "has_equality_deletes", partition.has_equality_deletes);
  add(json, "merges_position_deletes", partition.merges_position_deletes);
  add(json, "file_groups", std::move(groups));
  return json;
}

std::vector<std::uint64_t> load_group(std::string_view digits) {
  std::vector<std::uint64_t> hashes;
  for (; !digits.empty(); digits.remove_prefix(hash_digits)) {
    const char* const start = std::to_address(digits.begin());
    if (digits.size() < hash_digits ||
        std::from_chars(start, start + hash_digits, hashes.emplace_back(), 16).ptr != start + hash_digits)
      fail_invalid("'file_groups' must hold hashes of {} hex digits", hash_digits);
  }
  return hashes;
}

StepPartition load_partition(const Json& json) {
  const auto key = parse_hex(text_at(json, "key"));
  if (!key) fail_invalid("'key' must be hex digits");
  StepPartition partition{.spec_id = id_at(json, "spec_id"),
                          .key = *key,
                          .files_removed = number_at(json, "files_removed"),
                          .files_added = number_at(json, "files_added"),
                          .bytes_read = number_at(json, "bytes_read"),
                          .has_position_deletes = flag_at(json, "has_position_deletes"),
                          .has_equality_deletes = flag_at(json, "has_equality_deletes"),
                          .merges_position_deletes = flag_at(json, "merges_position_deletes")};
  for (const std::string& group : texts_at(json, "file_groups"))
    partition.file_groups.push_back(load_group(group));
  return partition;
}

Json save(const policy::CompactOptions& options) {
  Json json = {{"strategy", to_string(options.strategy)},
               {"sort_order", options.sort_order},
               {"where", options.where},
               {"rewrite_all", options.rewrites_all},
               {"compression", options.compression},
               {"copy_bytes", or_null(options.copy_bytes)},
               {"max_commits", options.max_commits},
               {"default_sort", options.is_default_sort},
               {"sort_order_id", or_null(options.sort_order_id)}};
  if (!options.layout_id.empty()) json["layout_id"] = options.layout_id;
  return json;
}

policy::CompactOptions load_compact(const Json& json) {
  return {.strategy = policy::parse_strategy(text_at(json, "strategy"), "strategy"),
          .sort_order = text_at(json, "sort_order"),
          .where = text_at(json, "where"),
          .rewrites_all = flag_at(json, "rewrite_all"),
          .compression = text_at(json, "compression"),
          .copy_bytes = optional_number_at(json, "copy_bytes"),
          .max_commits = number_at(json, "max_commits", 1),
          .is_default_sort = has_member(json, "default_sort") && flag_at(json, "default_sort"),
          .sort_order_id =
              has_member(json, "sort_order_id") ? std::optional(id_at(json, "sort_order_id")) : std::nullopt,
          .layout_id = optional_text_at(json, "layout_id").value_or("")};
}

Json save(const Expiry& expiry) {
  Json ids = Json::array();
  for (const std::int64_t id : expiry.removed_ids) ids.push_back(std::to_string(id));
  return {{"snapshot_ids", std::move(ids)},
          {"refs_removed", expiry.refs_removed},
          {"older_than_ms", expiry.older_than_ms},
          {"keep_from_ms", or_null(expiry.keep_from_ms)},
          {"time_travel_from_ms", or_null(expiry.time_travel_from_ms)},
          {"time_travel_after_ms", or_null(expiry.time_travel_after_ms)},
          {"time_travel_lost_ms", expiry.time_travel_lost_ms}};
}

ExpiryStep load_expiry(const Json& retention, const Json& expiry) {
  constexpr std::int64_t earliest = -limits::magnitude;
  std::vector<std::int64_t> ids;
  for (const std::string& text : texts_at(expiry, "snapshot_ids")) {
    const auto id = parse_integer(text);
    if (!id) fail_invalid("'{}' is not a snapshot id", text);
    ids.push_back(*id);
  }
  return {{.max_age_ms = number_at(retention, "max_snapshot_age_ms"),
           .min_snapshots = number_at(retention, "min_snapshots_to_keep", 1),
           .max_ref_age_ms = optional_number_at(retention, "max_ref_age_ms"),
           .max_age_source = text_at(retention, "max_snapshot_age_source"),
           .min_snapshots_source = text_at(retention, "min_snapshots_to_keep_source")},
          {.snapshots_removed = std::ssize(ids),
           .removed_ids = ids,
           .refs_removed = texts_at(expiry, "refs_removed"),
           .older_than_ms = number_at(expiry, "older_than_ms", earliest),
           .keep_from_ms = optional_number_at(expiry, "keep_from_ms", earliest),
           .time_travel_from_ms = optional_number_at(expiry, "time_travel_from_ms", earliest),
           .time_travel_after_ms = optional_number_at(expiry, "time_travel_after_ms", earliest),
           .time_travel_lost_ms = number_at(expiry, "time_travel_lost_ms")}};
}

Forecast load_forecast(const Json& json) {
  const auto change = [&](const std::string& name) -> std::optional<Change> {
    if (!has_member(json, (name + "_before").c_str())) return std::nullopt;
    return Change{number_at(json, (name + "_before").c_str()), number_at(json, (name + "_removed").c_str()),
                  number_at(json, (name + "_added").c_str())};
  };
  return {.data_files = change("data_files"),
          .delete_files = change("delete_files"),
          .manifests = change("manifests"),
          .snapshots = change("snapshots"),
          .bytes_read = number_at(json, "bytes_read"),
          .bytes_freed = optional_number_at(json, "bytes_freed"),
          .objects_deleted = optional_number_at(json, "objects_deleted")};
}

/// No step reads the two that are left out, and a reader of version 1 would refuse their names.
Properties saved_thresholds(const policy::Thresholds& thresholds) {
  Properties saved = policy::to_overrides(thresholds);
  for (const char* name : {"stale-statistics-share", "cursor-lag"}) saved.erase(name);
  return saved;
}

/// What is needed to run the step, beyond what `plan --json` shows.
Json recipe_of(const Step& step) {
  Json recipe = {{"namespace", step.table.id.ns},
                 {"name", step.table.id.name},
                 {"catalog_argument", step.table.catalog_argument},
                 {"location", step.location},
                 {"format_version", step.format_version},
                 {"thresholds", saved_thresholds(step.thresholds)},
                 {"compact", save(step.compact)},
                 {"expiry", step.expiry ? save(step.expiry->expiry) : Json()},
                 {"orphan_min_age_ms", step.orphan_min_age_ms},
                 {"shares_folder", step.shares_folder},
                 {"specs", Json::array()},
                 {"partitions", Json::array()}};
  if (const auto& rows = step.row_expiry)
    recipe["rows"] = {
        {"field_id", rows->field_id}, {"cutoff_ms", rows->cutoff_ms}, {"files", save_group(rows->files)}};
  if (const auto& request = step.statistics) {
    recipe["max_removed_share"] = request->max_removed_share;
    Json& fields = recipe["fields"] = Json::array();
    for (const int id : request->field_ids) fields.push_back({{"field_id", id}});
  }
  for (const int id : std::views::keys(step.specs)) recipe["specs"].push_back({{"spec_id", id}});
  Json& partitions = recipe["partitions"];
  for (const StepPartition& partition : step.partitions) partitions.push_back(save(partition));
  return recipe;
}

policy::Thresholds load_thresholds(const Json& json) {
  Properties overrides;
  for (const auto& [name, value] : json.items()) overrides[name] = text_at(json, name.c_str());
  policy::check_threshold_overrides(overrides, "thresholds");
  std::vector<policy::BadProperty> none;
  return policy::resolve_thresholds({}, overrides, none);
}

void load_row_expiry(const Json& json, const Json& rows, Step& step) {
  step.columns = {text_at(json, "column")};
  step.row_expiry = {.field_id = id_at(rows, "field_id"),
                     .cutoff_ms = number_at(rows, "cutoff_ms", -limits::magnitude),
                     .is_exact = flag_at(json, "exact"),
                     .max_share = share_at(json, "max_share"),
                     .files = load_group(text_at(rows, "files")),
                     .rows = number_at(object_at(json, "forecast"), "rows_removed")};
}

void load_statistics(const Json& json, const Json& recipe, Step& step) {
  step.columns = texts_at(json, "columns");
  step.statistics = {.has_partitions = flag_at(json, "partition_statistics"),
                     .max_removed_share = share_at(recipe, "max_removed_share")};
  for (const Json& field : list_at(recipe, "fields"))
    step.statistics->field_ids.push_back(id_at(field, "field_id"));
}

Step load_step(const Json& json) {
  const Json& recipe = object_at(json, "recipe");
  Step step{.table = {.catalog = optional_text_at(json, "catalog"),
                      .id = {texts_at(recipe, "namespace"), text_at(recipe, "name")},
                      .text = text_at(json, "table"),
                      .catalog_argument = text_at(recipe, "catalog_argument")},
            .table_uuid = optional_text_at(json, "table_uuid"),
            .location = text_at(recipe, "location"),
            .format_version = id_at(recipe, "format_version"),
            .snapshot_id = optional_text_at(json, "snapshot_id"),
            .branch = optional_text_at(json, "branch").value_or(std::string(main_branch)),
            .action = policy::parse_action(text_at(json, "action"), "action"),
            .summary = text_at(json, "summary"),
            .forecast = load_forecast(object_at(json, "forecast")),
            .notes = texts_at(json, "notes"),
            .thresholds = load_thresholds(object_at(recipe, "thresholds")),
            .compact = load_compact(object_at(recipe, "compact")),
            .orphan_min_age_ms = number_at(recipe, "orphan_min_age_ms"),
            .shares_folder = flag_at(recipe, "shares_folder")};
  step.sort_order = optional_text_at(json, "sort_order").value_or(step.compact.sort_order);
  if (step.action == policy::Action::expire)
    step.expiry = load_expiry(object_at(json, "retention"), object_at(recipe, "expiry"));
  step.cleans_metadata =
      has_member(json, "clean_expired_metadata") && flag_at(json, "clean_expired_metadata");
  if (step.action == policy::Action::expire_rows) load_row_expiry(json, object_at(recipe, "rows"), step);
  if (step.action == policy::Action::analyze) load_statistics(json, recipe, step);
  for (const Json& spec : list_at(recipe, "specs"))
    step.specs[id_at(spec, "spec_id")].id = id_at(spec, "spec_id");
  for (const Json& partition : list_at(recipe, "partitions")) {
    if (!step.specs.contains(step.partitions.emplace_back(load_partition(partition)).spec_id))
      fail_invalid("a partition's spec is not among the 'specs'");
  }
  return step;
}

Json saved_steps(const Plan& plan) {
  Json steps = Json::array();
  for (const Step& step : plan.steps) {
    Json json = to_json(step);
    json.erase("cost");  // Prices are no part of what a plan does, so they must not change its id.
    json["recipe"] = recipe_of(step);
    steps.push_back(std::move(json));
  }
  return steps;
}

std::string id_of(const Json& steps) {
  return to_hex(hash128(to_text(steps)));
}

}  // namespace

std::string plan_id(const Plan& plan) {
  return id_of(saved_steps(plan));
}

std::string format_saved_plan(const Plan& plan, const PlanOrigin& origin) {
  Json steps = saved_steps(plan);
  const bool is_newer = std::ranges::any_of(plan.steps, [](const Step& step) {
    return step.branch != main_branch || !step.compact.layout_id.empty() || step.row_expiry ||
           step.statistics || step.cleans_metadata;
  });
  Json json = start_stored_json({plan_format.name, is_newer ? 2 : 1});
  json["plan_id"] = id_of(steps);
  json["origin"] = {{"catalog", origin.catalog}, {"remaps", origin.remaps}, {"folder", origin.folder}};
  if (!origin.place.empty()) json["origin"]["place"] = origin.place;
  json["steps"] = std::move(steps);
  json["notes"] = to_json(plan.notes);
  return to_indented_text(json) + "\n";
}

SavedPlan parse_saved_plan(std::string_view text) {
  const Json json = parse_stored_json(text, plan_format);
  const Json& origin = object_at(json, "origin");
  SavedPlan saved{.id = text_at(json, "plan_id"),
                  .origin = {text_at(origin, "catalog"), texts_at(origin, "remaps"),
                             text_at(origin, "folder"), optional_text_at(origin, "place").value_or("")}};
  for (const Json& step : list_at(json, "steps")) {
    saved.plan.steps.push_back(
        with_context(fmt::format("step {}", saved.plan.steps.size() + 1), [&] { return load_step(step); }));
  }
  for (const Json& note : list_at(json, "notes"))
    saved.plan.notes.push_back({{.text = text_at(note, "table")}, text_at(note, "message")});
  if (id_of(json.at("steps")) != saved.id) {
    throw Error(ErrorKind::invalid,
                "its steps do not hash to its plan_id, so it was changed after it was made",
                "Make a new one with `icekeel plan --out`. --only, --skip and --budget choose its steps.");
  }
  return saved;
}

void bind_specs(Step& step, const TableMetadata& metadata) {
  std::erase_if(step.specs, [&](const auto& spec) { return metadata.find_spec(spec.first) == nullptr; });
  for (auto& [id, spec] : step.specs) spec = *metadata.find_spec(id);
  std::erase_if(step.partitions, [&](const StepPartition& partition) {
    const auto spec = step.specs.find(partition.spec_id);
    return spec == step.specs.end() || decode_key(partition.key).size() != spec->second.fields.size();
  });
}

Plan SavedPlan::outline() const {
  Plan copy = plan;
  for (Step& step : copy.steps) step.partitions.clear();
  return copy;
}

}  // namespace icekeel::plan
