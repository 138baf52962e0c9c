// The input is a location, or what a store sent.

#include <cstdlib>

#include "base/secret_text.h"
#include "base/secrets.h"
#include "fuzz/fuzz.h"
#include "io/s3/s3_client.h"
#include "io/s3/s3_listing.h"

namespace icekeel {

void fuzz(std::string_view input) {
  if (io::url_unescape(io::url_escape(input)) != input) std::abort();
  io::url_unescape(input);
  public_uri(input);
  shown_value("", input);
  try_reading([&] { io::parse_s3_location(input); });
  try_reading([&] { io::parse_s3_page(input, "t/"); });
}

}  // namespace icekeel
