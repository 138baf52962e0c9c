#include "engine/iam.h"

#include "base/cancellation.h"
#include "base/json/json.h"
#include "catalog/describe.h"
#include "io/aws/service.h"

namespace icekeel::engine {

Json iam_policy_for(const Engine& engine, std::span<const table::TableSource> sources,
                    table::IamRequest request) {
  const StopScope stop(engine.stop_token());
  const catalog::Access& access = engine.access();
  std::vector<table::TableFolders> tables;
  for (const table::TableSource& source : sources)
    tables.push_back(
        with_context(source.name.text, [&] { return table::folders_of(table::load_table(source, access)); }));
  const bool has_catalog = std::ranges::any_of(tables, [](const table::TableFolders& table) {
    return table.name.catalog && table.name.catalog_argument.empty();
  });
  const auto [kind, properties] =
      has_catalog ? catalog::describe_catalog(access) : catalog::CatalogDescription{"", access.properties};

  if (request.repairs && !tables.empty() && !engine.chosen_state_folder().empty())
    tables.front().other_folders.push_back(engine.chosen_state_folder());
  request.uses_glue = kind == "glue";
  request.region = io::find_aws_service("glue", properties, access.environment, access.events).region;
  if (request.region.empty()) request.region = "*";
  if (request.account.empty()) request.account = find_property(properties, "glue.id").value_or("*");
  if (const auto key = find_property(properties, "s3.sse.key"); key && key->starts_with("arn:"))
    request.kms_keys.emplace_back(*key);
  for (const std::string& key : request.kms_keys) {
    if (!key.starts_with("arn:") || !key.contains(":key/"))
      throw Error(ErrorKind::usage, fmt::format("--kms-key: '{}' is not a key's ARN", key),
                  "A policy cannot name a key by its id or alias.");
  }
  return table::iam_policy(tables, request);
}

}  // namespace icekeel::engine
