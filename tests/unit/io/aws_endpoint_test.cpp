#include <gtest/gtest.h>

#include <tuple>

#include "io/aws/service.h"

namespace icekeel::io {
namespace {

// The URLs are what botocore's endpoint rules resolve.
TEST(AwsEndpoint, FollowsThePartitionAndTheFipsAndDualStackSettings) {
  const std::vector<std::tuple<std::string, std::string, bool, bool, std::string>> cases = {
      {"s3", "eu-west-1", false, false, "https://s3.eu-west-1.amazonaws.com"},
      {"s3", "eusc-de-east-1", false, false, "https://s3.eusc-de-east-1.amazonaws.eu"},
      {"s3", "us-iso-east-1", false, false, "https://s3.us-iso-east-1.c2s.ic.gov"},
      {"s3", "us-isob-east-1", false, false, "https://s3.us-isob-east-1.sc2s.sgov.gov"},
      {"s3", "eu-isoe-west-1", false, false, "https://s3.eu-isoe-west-1.cloud.adc-e.uk"},
      {"s3", "us-isof-south-1", false, false, "https://s3.us-isof-south-1.csp.hci.ic.gov"},
      {"s3", "cn-north-1", false, false, "https://s3.cn-north-1.amazonaws.com.cn"},
      {"s3", "us-east-2", true, false, "https://s3-fips.us-east-2.amazonaws.com"},
      {"s3", "us-east-2", false, true, "https://s3.dualstack.us-east-2.amazonaws.com"},
      {"s3", "us-east-2", true, true, "https://s3-fips.dualstack.us-east-2.amazonaws.com"},
      {"s3", "us-gov-west-1", true, false, "https://s3-fips.us-gov-west-1.amazonaws.com"},
      {"s3", "cn-north-1", false, true, "https://s3.dualstack.cn-north-1.amazonaws.com.cn"},
      {"glue", "us-east-2", true, false, "https://glue-fips.us-east-2.amazonaws.com"},
      {"glue", "us-east-2", false, true, "https://glue.us-east-2.api.aws"},
      {"glue", "us-east-2", true, true, "https://glue-fips.us-east-2.api.aws"},
      {"glue", "us-gov-west-1", true, false, "https://glue-fips.us-gov-west-1.amazonaws.com"},
      {"glue", "cn-north-1", false, true, "https://glue.cn-north-1.api.amazonwebservices.com.cn"},
      {"sts", "us-east-2", true, false, "https://sts-fips.us-east-2.amazonaws.com"},
      {"sts", "us-east-2", false, true, "https://sts.us-east-2.api.aws"},
      {"sts", "us-east-2", true, true, "https://sts-fips.us-east-2.api.aws"},
      {"sts", "us-gov-west-1", true, false, "https://sts.us-gov-west-1.amazonaws.com"},
      {"sts", "cn-north-1", false, true, "https://sts.cn-north-1.api.amazonwebservices.com.cn"},
  };
  for (const auto& [service, region, is_fips, is_dual_stack, url] : cases) {
    const Properties environment = {{"AWS_USE_FIPS_ENDPOINT", is_fips ? "true" : "false"},
                                    {"AWS_USE_DUALSTACK_ENDPOINT", is_dual_stack ? "True" : ""}};
    EXPECT_EQ(find_aws_service(service, {}, environment, {}).url(service, region), url);
  }
}

}  // namespace
}  // namespace icekeel::io
