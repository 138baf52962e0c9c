// The input is an Avro file, read as a manifest list and as a manifest.

#include "base/json/json.h"
#include "format/manifest/manifest_reader.h"
#include "fuzz/fuzz.h"

namespace icekeel {

void fuzz(std::string_view input) {
  try_reading([&] {
    for_each_manifest(input, Summaries::read, [](const ManifestFile& manifest) { manifest.live_files(); });
  });

  // The length of the input chooses the type of the partition field.
  const auto kind = static_cast<TypeKind>(input.size() % std::to_underlying(TypeKind::variant));
  const PartitionSpec partitioned{.fields = {{.id = 1000, .name = "p", .type = {.kind = kind, .scale = 2}}}};
  for (const PartitionSpec& spec : {PartitionSpec{}, partitioned}) {
    try_reading([&] {
      ManifestReader reader(input, spec, Details::read);
      RowIdInheritance row_ids(ManifestFile{.first_row_id = 0});
      while (ManifestEntry* entry = reader.next()) {
        row_ids.apply(*entry);
        entry->file.delete_target();
        to_text(partition_json(spec, entry->file.partition));
      }
    });
  }
}

}  // namespace icekeel
