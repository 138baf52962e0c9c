// The input is a file to load, whose columns are inferred and then read; what a bookmark or a merge record
// stores; or two values of --order-by.

#include "edit/load/bookmark.h"
#include "edit/load/bookmark_files.h"
#include "edit/merge/merge_record.h"
#include "edit/merge/order/text_order.h"
#include "fuzz/fuzz.h"
#include "support/text_feed.h"

namespace icekeel {

void fuzz(std::string_view input) {
  try_reading([&] { edit::parse_bookmark_file(input); });
  try_reading([&] { edit::parse_journal_entries(input); });
  try_reading([&] { edit::parse_inputs(input); });
  try_reading([&] { edit::parse_merge_entry(input); });
  const std::string_view first = input.substr(0, input.size() / 2);
  const std::string_view second = input.substr(first.size());
  try_reading([&] { edit::compare_orders(first, second, std::nullopt); });
  if ((edit::compare_texts(first, second, std::nullopt) < 0) !=
      (edit::compare_texts(second, first, std::nullopt) > 0))
    std::abort();
  edit::split_terms(input);
  // Parquet is Arrow's to parse.
  if (input.starts_with("PAR1")) return;
  Workers workers(1);
  const Resources resources{workers};
  input::InputOptions options;
  if (input.size() % 2 == 1) {
    options = {
        .escape = '\\', .pads_short_rows = true, .date_order = input::DateOrder::ymd, .century_from = 1970};
    options.epoch_ticks_per_second = 1000;
  }
  const std::vector<Field> declared = numbered(edit::parse_columns(
      "a int, b decimal(9, 2), c timestamp_ns, d time, e map<int, array<float>>, f variant, g uuid, h date"));
  try_reading([&] {
    input::Feed({source_of(input)}, options, declared, resources).read(declared, [](const input::InputRows&) {
    });
  });
  for (const input::FeedTool tool : {input::FeedTool::debezium, input::FeedTool::dms}) {
    try_reading([&] {
      input::Feed({source_of(input)}, {.feed = tool}, declared, resources)
          .read(declared, [](const input::InputRows&) {});
    });
  }
  input::Feed feed({source_of(input)}, options, {}, resources);
  feed.read(numbered(feed.columns()), [](const input::InputRows&) {});
}

}  // namespace icekeel
