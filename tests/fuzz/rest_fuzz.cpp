// The input is the body of any reply of a REST catalog.

#include "catalog/rest/messages.h"
#include "fuzz/fuzz.h"

namespace icekeel {

void fuzz(std::string_view input) {
  try_reading([&] { catalog::parse_rest_config(input); });
  try_reading([&] { catalog::parse_rest_token(input); });
  try_reading([&] { catalog::parse_rest_page(input); });
  try_reading([&] { catalog::parse_rest_table(input); });
  try_reading([&] { catalog::parse_vended_credentials(input); });
  try_reading([&] { catalog::parse_signed_request(input); });
  catalog::parse_rest_fault({.body = std::string(input)});
}

}  // namespace icekeel
