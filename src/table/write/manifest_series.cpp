#include "table/write/manifest_series.h"

#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "format/table_properties.h"

namespace icekeel::table {

ManifestSeries::ManifestSeries(const TableMetadata& table, const PartitionSpec& spec, ManifestContent content,
                               NewFiles& files, std::optional<std::int64_t> target_bytes)
    : table_(table),
      spec_(spec),
      content_(content),
      files_(files),
      target_bytes_(target_bytes.value_or(table_property::manifest_target_bytes.read(table.properties))),
      name_(random_uuid()) {}

void ManifestSeries::add(const EntryOrigin& origin, const ContentFile& file) {
  if (!open_) open_.emplace(table_, spec_, content_);
  const std::int64_t before = open_->size_bytes();
  open_->add(origin, file);
  // Roll only at the end of a block. Otherwise a target below the header's size would give each entry its own
  // manifest.
  if (open_->size_bytes() > before && open_->size_bytes() >= target_bytes_) close_manifest();
}

void ManifestSeries::close_manifest() {
  auto [bytes, row] = open_->finish();
  open_.reset();
  row.path = files_.metadata_location(fmt::format("{}-m{}.avro", name_, written_.size()));
  files_.write(row.path, bytes);
  written_.push_back(std::move(row));
}

std::vector<ManifestFile> ManifestSeries::finish() {
  if (open_) close_manifest();
  return std::move(written_);
}

}  // namespace icekeel::table
