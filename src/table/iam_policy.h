#pragma once

#include <span>

#include "base/json/fwd.h"
#include "table/folders.h"

namespace icekeel::table {

/// The access that a generated IAM policy must allow.
struct IamRequest {
  bool repairs = false;
  /// Whether the tables are in Glue.
  bool uses_glue = false;
  /// Each may be "*".
  std::string region;
  std::string account;
  std::vector<std::string> kms_keys;
  /// Empty for none.
  std::string cloudwatch_namespace;
};

/// The IAM policy that allows icekeel's calls on these tables, and no others. Throws if it would be empty.
Json iam_policy(std::span<const TableFolders> tables, const IamRequest& request);

}  // namespace icekeel::table
