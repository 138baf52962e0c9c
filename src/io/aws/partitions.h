#pragma once

#include <string>
#include <string_view>

namespace icekeel::io {

/// A group of AWS regions with domains and ARNs of its own.
struct AwsPartition {
  std::string_view region_prefix;
  /// As in an ARN.
  std::string_view name;
  std::string_view domain;
  std::string_view dual_stack_domain;
};

const AwsPartition& aws_partition(std::string_view region);

/// Which of a service's endpoints to use.
struct AwsEndpointVariant {
  bool is_fips = false;
  bool is_dual_stack = false;
};

/// Such as "https://glue.eu-west-1.amazonaws.com".
std::string aws_endpoint(std::string_view service, std::string_view region, AwsEndpointVariant variant);

}  // namespace icekeel::io
