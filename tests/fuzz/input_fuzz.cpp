// The input is a file to load, whose columns are inferred and then read; a bookmark's file; or a value of
// --order-by.

#include "edit/load/bookmark.h"
#include "edit/merge/text_rank.h"
#include "fuzz/fuzz.h"
#include "support/text_feed.h"

namespace icekeel {

void fuzz(std::string_view input) {
  try_reading([&] { parse_bookmark_part(input); });
  try_reading([&] { rank_of(input, std::nullopt); });
  // Parquet is Arrow's to parse.
  if (input.starts_with("PAR1")) return;
  Workers workers(1);
  const RowResources resources{workers};
  InputOptions options;
  if (input.size() % 2 == 1) {
    options = {.escape = '\\', .pads_short_rows = true, .date_order = DateOrder::ymd, .century_from = 1970};
    options.epoch_ticks_per_second = 1000;
  }
  const std::vector<Field> declared = numbered(parse_columns(
      "a int, b decimal(9, 2), c timestamp_ns, d time, e map<int, array<float>>, f variant, g uuid, h date"));
  try_reading([&] {
    Feed({source_of(input)}, options, declared, resources).read(declared, [](const InputRows&) {});
  });
  Feed feed({source_of(input)}, options, {}, resources);
  feed.read(numbered(feed.columns()), [](const InputRows&) {});
}

}  // namespace icekeel
