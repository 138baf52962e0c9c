#include "engine/iam.h"

#include "base/json/json.h"
#include "cli/command.h"
#include "table/select.h"

namespace icekeel::cli {
namespace {

struct IamFlags {
  std::vector<std::string> tables;
  std::vector<std::string> excluded;
  std::string purpose = "read";
  table::IamRequest request;
};

void run_iam(const IamFlags& flags, Session& session) {
  if (flags.purpose != "read" && flags.purpose != "repair")
    throw Error(ErrorKind::usage, fmt::format("--for: '{}' is not read or repair", flags.purpose));
  table::IamRequest request = flags.request;
  request.repairs = flags.purpose == "repair";
  const Json policy = engine::iam_policy_for(
      session.engine(), table::select_tables(session.access(), flags.tables, flags.excluded), request);
  session.wants_json() ? session.finish_json({{"policy", policy}})
                       : session.streams().print(to_indented_text(policy) + "\n");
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
  return [options](Session& session) { run_iam(*options, session); };
}

}  // namespace

Command iam_command() {
  return {"iam", "Print the least-privilege IAM policy that lets icekeel read or repair tables",
          "  icekeel iam -c glue 'sales.*'\n"
          "  icekeel iam -c glue sales.orders --for repair --kms-key arn:aws:kms:REGION:ACCOUNT:key/ID",
          declare_iam};
}

}  // namespace icekeel::cli
