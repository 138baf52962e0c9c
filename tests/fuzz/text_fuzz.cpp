// The input is something that a user typed or saved.

#include <cstdlib>

#include "base/calendar.h"
#include "base/text.h"
#include "catalog/config.h"
#include "diagnosis/baseline.h"
#include "fuzz/fuzz.h"
#include "io/location.h"
#include "io/remap.h"
#include "plan/sql/dialect.h"

namespace icekeel {

void fuzz(std::string_view input) {
  if (printable(printable(input)) != printable(input)) std::abort();
  shell_quote(input);
  plan::sql_string(plan::Dialect::spark, input);
  parse_size(input).transform(format_bytes);
  parse_age(input).transform(format_duration);
  parse_instant(input);
  parse_uuid(input);
  catalog::parse_table_id(input);
  to_string(parse_transform(input));
  io::local_path(input);
  try_reading([&] { to_string(parse_primitive_type(input)); });
  try_reading([&] { io::remap(input, std::vector{io::parse_remap_rule(input)}); });
  try_reading([&] { diagnosis::parse_baseline(input); });
  try_reading([&] { catalog::parse_config(std::string(input)); });
}

}  // namespace icekeel
