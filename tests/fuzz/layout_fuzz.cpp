// The input is a query log of any kind, or the value of the property that stores a layout.

#include "edit/ddl.h"
#include "format/table_properties.h"
#include "fuzz/fuzz.h"
#include "layout/binding.h"
#include "layout/logs/query_log.h"
#include "table/stored_layout.h"

namespace icekeel {

void fuzz(std::string_view input) {
  constexpr std::int64_t now_ms = 1'800'000'000'000;
  TableMetadata metadata{
      .schemas = {{.fields = edit::parse_columns(
                       "id bigint, name string, day date, ts timestamp, price decimal(9, 2)")}},
      .properties = {{table_property::layout.key, std::string(input)}}};
  for (int id = 0; Field& field : metadata.schemas[0].fields) field.id = ++id;
  const Schema& schema = metadata.current_schema();
  try_reading([&] {
    const auto stored = table::find_layout(metadata);
    if (!stored) return;
    table::format_layout(*stored, schema);
    table::describe(*stored, schema);
    table::file_ranges(stored->cuts, std::vector<double>(stored->leaves(), 1), 1);
  });

  layout::Workload workload(now_ms, [](const std::string&) { return true; });
  workload.add(
      [&](const layout::LogSink& sink) {
        layout::read_log_text([&] { return std::string(std::exchange(input, {})); }, sink);
      },
      {});
  for (const layout::TableScan& scan : workload.of({{"db"}, "t"}).scans)
    layout::describe_shape(layout::bind_scan(scan, schema, now_ms), schema);
}

}  // namespace icekeel
