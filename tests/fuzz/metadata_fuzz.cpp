// The input is a metadata file, plain or gzipped.

#include "format/history.h"
#include "format/json/metadata_json.h"
#include "fuzz/fuzz.h"
#include "table/history/snapshot_ages.h"
#include "table/history/writer_marks.h"

namespace icekeel {

void fuzz(std::string_view input) {
  const TableMetadata metadata = parse_table_metadata(input);
  for (const Column& column : all_columns(metadata.current_schema())) to_string(column.field->type);
  for (const PartitionSpec& spec : metadata.specs) describe(spec);
  for (const SortOrder& order : metadata.sort_orders) describe(order, metadata.current_schema());
  ancestors(metadata, metadata.current_snapshot());
  for (const auto& [name, ref] : metadata.refs) resolve_ref(metadata, name);
  table::read_unreferenced(metadata);
  table::ages_on_main(metadata, metadata.last_updated_ms);
  for (const table::WriterMark& mark : table::latest_marks(metadata, metadata.current_snapshot()))
    describe(mark);
}

}  // namespace icekeel
