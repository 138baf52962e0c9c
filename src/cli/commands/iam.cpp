#include "server/iam.h"

#include <algorithm>

#include "base/json.h"
#include "catalog/describe.h"
#include "cli/command.h"
#include "io/aws/service.h"
#include "table/select.h"

namespace icekeel {
namespace {

struct IamFlags {
  std::vector<std::string> tables;
  std::vector<std::string> excluded;
  std::string purpose = "read";
  IamRequest request;
};

ExitStatus run_iam(const IamFlags& flags, Session& session) {
  if (flags.purpose != "read" && flags.purpose != "repair")
    throw Error(ErrorKind::usage, fmt::format("--for: '{}' is not read or repair", flags.purpose));
  const Access& access = session.access();
  std::vector<TableHome> homes;
  for (const TableSource& source : select_tables(access, flags.tables, flags.excluded))
    homes.push_back(with_context(source.name.text, [&] { return home_of(load_table(source, access)); }));
  const bool has_catalog = std::ranges::any_of(
      homes, [](const TableHome& home) { return home.name.catalog && home.name.catalog_argument.empty(); });
  const auto [kind, properties] =
      has_catalog ? describe_catalog(access) : CatalogDescription{"", access.properties};
  IamRequest request = flags.request;
  request.repairs = flags.purpose == "repair";
  if (request.repairs && !homes.empty() && !session.state().empty())
    homes.front().other_folders.push_back(session.state());
  request.uses_glue = kind == "glue";
  request.region = find_aws_service("glue", properties, access.environment, access.events).region;
  if (request.region.empty()) request.region = "*";
  if (request.account.empty()) request.account = find_property(properties, "glue.id").value_or("*");
  if (const auto key = find_property(properties, "s3.sse.key"); key && key->starts_with("arn:"))
    request.kms_keys.emplace_back(*key);
  for (const std::string& key : request.kms_keys) {
    if (!key.starts_with("arn:") || !key.contains(":key/"))
      throw Error(ErrorKind::usage, fmt::format("--kms-key: '{}' is not a key's ARN", key),
                  "A policy cannot name a key by its id or alias.");
  }
  const Json policy = iam_policy(homes, request);
  session.wants_json() ? session.finish_json({{"policy", policy}})
                       : session.streams().print(to_indented_text(policy) + "\n");
  return ExitStatus::done;
}

Runner declare_iam(Flags& flags) {
  auto options = std::make_shared<IamFlags>();
  flags.arguments("TABLE", options->tables, "db.table, or a glob. Default: the whole catalog");
  flags.texts("--exclude", "GLOB", options->excluded, "Leave these tables out; repeatable");
  flags.text("--for", "PURPOSE", options->purpose, "read, the default, or repair");
  flags.text("--account", "ID", options->request.account, "For Glue's ARNs. Default: glue.id, or any");
  flags.texts("--kms-key", "ARN", options->request.kms_keys,
              "A key that encrypts the tables' files; repeatable");
  flags.text("--cloudwatch", "NAMESPACE", options->request.cloudwatch_namespace,
             "Also allow `metrics --cloudwatch`");
  return [options](Session& session) { return run_iam(*options, session); };
}

}  // namespace

Command iam_command() {
  return {"iam", "Print the least AWS policy that lets icekeel read or repair tables",
          "  icekeel iam -c glue 'sales.*'\n"
          "  icekeel iam -c glue sales.orders --for repair --kms-key arn:aws:kms:REGION:ACCOUNT:key/ID",
          declare_iam};
}

}  // namespace icekeel
