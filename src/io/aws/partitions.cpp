#include "io/aws/partitions.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace icekeel::io {

const AwsPartition& aws_partition(std::string_view region) {
  static constexpr auto partitions = std::to_array<AwsPartition>({
      {"cn-", "aws-cn", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
      {"eusc-", "aws-eusc", "amazonaws.eu", "api.amazonwebservices.eu"},
      {"us-iso-", "aws-iso", "c2s.ic.gov", "api.aws.ic.gov"},
      {"us-isob-", "aws-iso-b", "sc2s.sgov.gov", "api.aws.scloud"},
      {"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
      {"us-isof-", "aws-iso-f", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
      {"us-gov-", "aws-us-gov", "amazonaws.com", "api.aws"},
      {"", "aws", "amazonaws.com", "api.aws"},
  });
  return *std::ranges::find_if(
      partitions, [&](const AwsPartition& partition) { return region.starts_with(partition.region_prefix); });
}

std::string aws_endpoint(std::string_view service, std::string_view region, AwsEndpointVariant variant) {
  const bool is_name = !region.empty() && std::ranges::all_of(region, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  });
  if (!is_name) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not an AWS region", region),
                "Pass --region, such as eu-west-1.");
  }
  const AwsPartition& partition = aws_partition(region);
  // In GovCloud, the ordinary endpoint of STS is its FIPS one.
  const bool is_always_fips = service == "sts" && partition.name == "aws-us-gov" && !variant.is_dual_stack;
  const std::string_view fips = variant.is_fips && !is_always_fips ? "-fips" : "";
  if (service == "s3" && variant.is_dual_stack)
    return fmt::format("https://s3{}.dualstack.{}.{}", fips, region, partition.domain);
  return fmt::format("https://{}{}.{}.{}", service, fips, region,
                     variant.is_dual_stack ? partition.dual_stack_domain : partition.domain);
}

}  // namespace icekeel::io
