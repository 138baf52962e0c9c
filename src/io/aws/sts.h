#pragma once

#include <string>

#include "io/aws/service.h"

namespace icekeel::io {

/// An IAM role to assume. Every member except `arn` may be empty.
struct AwsRole {
  std::string arn;
  std::string session_name;
  std::string external_id;
  std::string duration_seconds;
  /// If this is set, the caller needs no credentials.
  std::string web_identity_file;
};

/// Assumes the role at first use, and again shortly before the session ends.
AwsCredentialSource assume_role(AwsRole role, AwsService sts);

}  // namespace icekeel::io
