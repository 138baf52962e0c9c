// The input is a Puffin file, a theta sketch, or the value of a cursor's property.

#include <cstdlib>

#include "format/statistics/puffin.h"
#include "format/statistics/theta_sketch.h"
#include "fuzz/fuzz.h"
#include "table/history/cursors.h"

namespace icekeel {

void fuzz(std::string_view input) {
  const auto read_sketch = [](std::string_view bytes) {
    ThetaSketch sketch;
    sketch.add("value");
    sketch.merge(ThetaSketch::parse(bytes));
    if (ThetaSketch::parse(sketch.serialize()).estimate() != sketch.estimate()) std::abort();
  };
  try_reading([&] { read_sketch(input); });
  try_reading([&] {
    for (const PuffinBlob& blob : parse_puffin(input)) read_sketch(blob.contents());
  });
  const TableMetadata table{.properties = {{table::cursor_key("reader"), std::string(input)}}};
  for (const table::Cursor& cursor : table::read_cursors(table)) table::snapshots_needed_by(table, cursor);
}

}  // namespace icekeel
