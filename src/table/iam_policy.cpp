#include "table/iam_policy.h"

#include <set>

#include "base/json/json.h"
#include "base/text.h"
#include "io/aws/partitions.h"
#include "io/location.h"

namespace icekeel::table {
namespace {

/// Escapes `*`, `?` and `$`, which are wildcards and variables in a policy.
std::string literally(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '*' || c == '?' || c == '$' ? fmt::format("${{{}}}", c) : std::string(1, c);
  return escaped;
}

struct TableArns {
  std::set<std::string> buckets;
  std::set<std::string> objects;
  std::set<std::string> definitions;
};

TableArns arns_of(std::span<const TableFolders> tables, const std::string& arn, const std::string& glue) {
  TableArns arns;
  for (const TableFolders& table : tables) {
    std::vector<std::string> folders = table.other_folders;
    folders.push_back(table.location);
    for (const std::string& folder : folders) {
      if (!io::scheme_of(folder).starts_with("s3")) continue;
      const std::string path = literally(folder.substr(folder.find("://") + 3));
      arns.buckets.insert(fmt::format("{}:s3:::{}", arn, path.substr(0, path.find('/'))));
      arns.objects.insert(fmt::format("{}:s3:::{}/*", arn, path.substr(0, path.find_last_not_of('/') + 1)));
    }
    if (glue.empty()) continue;
    const std::string database = literally(join(table.name.id.ns, "."));
    arns.definitions.insert({glue + "catalog", fmt::format("{}database/{}", glue, database),
                             fmt::format("{}table/{}/{}", glue, database, literally(table.name.id.name))});
  }
  return arns;
}

}  // namespace

Json iam_policy(std::span<const TableFolders> tables, const IamRequest& request) {
  const std::string arn = fmt::format("arn:{}", io::aws_partition(request.region).name);
  const std::string glue =
      request.uses_glue ? fmt::format("{}:glue:{}:{}:", arn, request.region, request.account) : "";
  const TableArns arns = arns_of(tables, arn, glue);
  Json statements = Json::array();
  const auto allow = [&](const char* name, const std::vector<std::string>& actions,
                         const std::set<std::string>& resources) {
    if (!resources.empty())
      statements.push_back(
          {{"Sid", name}, {"Effect", "Allow"}, {"Action", actions}, {"Resource", resources}});
  };
  const std::set<std::string> keys(std::from_range, request.kms_keys);
  // Files are deleted only after checking the location of every other table in the catalog.
  const bool sees_all = request.repairs && request.uses_glue;
  allow("FindTables", {"glue:GetDatabases", "glue:GetTables", "glue:GetTable"},
        sees_all ? std::set{glue + "catalog", glue + "database/*", glue + "table/*/*"} : arns.definitions);
  allow("SeeOptimizers", {"glue:BatchGetTableOptimizer"}, arns.definitions);
  allow("ReadFiles", {"s3:GetObject"}, arns.objects);
  // With a condition on the prefix, a missing file would look like a denied one.
  allow("ListFiles", {"s3:ListBucket"}, arns.buckets);
  allow("Decrypt", {"kms:Decrypt"}, keys);
  if (request.repairs) {
    allow("Commit", {"glue:UpdateTable"}, arns.definitions);
    allow("ChangeFiles",
          {"s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload", "s3:GetObjectTagging",
           "s3:PutObjectTagging"},
          arns.objects);
    allow("SeeVersioning", {"s3:GetBucketVersioning"}, arns.buckets);
    allow("Encrypt", {"kms:GenerateDataKey"}, keys);
  }
  if (statements.empty())
    throw Error(ErrorKind::usage, "none of these tables is in Glue or on S3, so IAM has no say in them");
  if (!request.cloudwatch_namespace.empty()) {
    allow("PublishMetrics", {"cloudwatch:PutMetricData"}, {"*"});
    statements.back()["Condition"]["StringEquals"]["cloudwatch:namespace"] = request.cloudwatch_namespace;
  }
  return {{"Version", "2012-10-17"}, {"Statement", std::move(statements)}};
}

}  // namespace icekeel::table
