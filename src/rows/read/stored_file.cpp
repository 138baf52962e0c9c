#include "rows/read/stored_file.h"

#include "base/error.h"

namespace icekeel::rows {

std::unique_ptr<StoredFile> open_stored_file(const io::Store& store, const ContentFile& file) {
  const auto open = file.format == "PARQUET" ? open_parquet
                    : file.format == "ORC"   ? open_orc
                    : file.format == "AVRO"  ? open_avro
                                             : nullptr;
  if (open == nullptr) {
    throw Error(ErrorKind::unsupported, fmt::format("the file format '{}' is not supported", file.format),
                "icekeel reads Parquet, ORC and Avro.");
  }
  std::unique_ptr<io::InputFile> input = store.open_sized(file.path, file.size_bytes);
  const std::int64_t size_bytes = input->size();
  std::unique_ptr<StoredFile> stored = open(std::move(input));
  stored->size_bytes = size_bytes;
  return stored;
}

void name_children(Type& type) {
  if (type.kind == TypeKind::list) type.fields.at(0).name = "element";
  if (type.kind != TypeKind::map) return;
  type.fields.at(0).name = "key";
  type.fields.at(0).required = true;
  type.fields.at(1).name = "value";
}

std::vector<const StoredField*> wanted_leaves(std::span<const StoredField> fields) {
  std::vector<const StoredField*> leaves;
  for (const StoredField& field : fields) {
    if (!field.is_wanted) continue;
    if (field.shape == StoredShape::primitive) leaves.push_back(&field);
    leaves.append_range(wanted_leaves(field.children));
  }
  return leaves;
}

std::string read_range(const io::InputFile& input, std::int64_t offset, std::int64_t length) {
  const auto overrun = [&] {
    fail_invalid("{} bytes at offset {} lie outside the file's {}; it is cut short or a length is wrong",
                 length, offset, input.size());
  };
  if (offset < 0 || length < 0 || length > input.size() - offset) overrun();
  std::string bytes(length, '\0');
  if (input.read_at(offset, bytes) != length) overrun();
  return bytes;
}

}  // namespace icekeel::rows
