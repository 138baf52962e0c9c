#include "table/write/new_files.h"

#include <algorithm>
#include <cassert>

#include "base/random.h"
#include "base/text.h"
#include "catalog/write_folders.h"
#include "format/table_properties.h"
#include "io/http/http.h"
#include "io/location.h"
#include "table/adopted_folders.h"

namespace icekeel::table {
namespace {

/// Partition folder names are only for readability, and must stay within file system limits.
constexpr std::size_t max_folder_name_bytes = 200;

/// As an HTML form is encoded, which is what Java does. It differs from RFC 3986 in three characters.
std::string escape(std::string_view text) {
  return replace_all(replace_all(io::url_escape(text, "* "), " ", "+"), "~", "%7E");
}

std::string partition_folders(const PartitionSpec& spec, std::string_view partition) {
  const std::vector<Value> values = decode_key(partition);
  assert(spec.is_unpartitioned() || values.size() == spec.fields.size());
  std::string folders;
  for (std::size_t i = 0; i < spec.fields.size() && !spec.is_unpartitioned(); ++i) {
    const PartitionField& field = spec.fields[i];
    std::string name = escape(field.name) + "=" + escape(to_string(field.transform, field.type, values[i]));
    if (name.size() > max_folder_name_bytes) {
      // Not in the middle of an escape.
      const auto percent = name.find('%', max_folder_name_bytes - 2);
      name.resize(std::min(percent, max_folder_name_bytes));
    }
    folders += name + "/";
  }
  return folders;
}

/// Twenty bits as "0101/0110/1001/10110010", which spreads files over an object store's prefixes.
std::string entropy_folders(std::string_view name) {
  std::string bits = fmt::format("{:020b}", static_cast<std::uint32_t>(murmur3(name)) & 0xfffffU);
  for (const std::size_t at : {12, 8, 4}) bits.insert(at, "/");
  return bits;
}

}  // namespace

NewFiles::NewFiles(const Table& table)
    : store_(table.store),
      data_folder_(catalog::data_folder(table.metadata)),
      metadata_folder_(catalog::metadata_folder(table.metadata)),
      hashes_paths_(table_property::object_storage_enabled.read(table.metadata.properties)),
      names_partitions_(!hashes_paths_ ||
                        table_property::object_storage_partitioned_paths.read(table.metadata.properties)),
      operation_id_(random_uuid()) {
  assert(std::ranges::contains(catalog::content_folders(table.metadata), data_folder_));
  assert(std::ranges::contains(catalog::content_folders(table.metadata), metadata_folder_));
  const std::vector<std::string> adopted = adopted_folders(table);
  if (adopted.empty()) return;
  for (const std::string& folder : {data_folder_, metadata_folder_}) {
    if (const auto hive_folder = find_enclosing(adopted, store_->resolve(folder))) {
      throw Error(ErrorKind::usage,
                  fmt::format("the table would write to {}, in the folder {} of a Hive table that it adopted",
                              folder, *hive_folder),
                  "Set write.data.path and write.metadata.path to folders of the table's own.");
    }
  }
}

NewFiles::~NewFiles() {
  if (created_.empty()) return;
  try {
    store_->remove_all(std::vector(created_.begin(), created_.end()));
  } catch (const std::exception&) {
    return;  // They stay as orphans, which harms nothing.
  }
}

std::string NewFiles::data_location(const PartitionSpec& spec, std::string_view partition,
                                    std::string_view ending) {
  const MutexLock lock(mutex_);
  const std::string name = fmt::format("{}-{:05}{}", operation_id_, ++locations_given_, ending);
  if (!names_partitions_) return io::child_of(data_folder_, entropy_folders(name) + "-" + name);
  return io::child_of(data_folder_, (hashes_paths_ ? entropy_folders(name) + "/" : "") +
                                        partition_folders(spec, partition) + name);
}

std::string NewFiles::data_location(std::string_view ending) {
  return data_location({}, {}, ending);
}

std::string NewFiles::metadata_location(std::string_view name) const {
  return io::child_of(metadata_folder_, name);
}

void NewFiles::keep_encryption(const io::KmsKey& key) {
  const MutexLock lock(mutex_);
  if (kms_key_.empty()) kms_key_ = key;
}

void NewFiles::keep_encryption_of(const std::string& location) {
  keep_encryption(in_file("file", location, [&] { return store_->kms_key_of(location); }));
}

std::unique_ptr<io::OutputFile> NewFiles::create(const std::string& location, io::KmsKey key) {
  if (key.empty()) {
    const MutexLock lock(mutex_);
    key = kms_key_;
  }
  // The file is recorded only after it is created, which proves that it is ours, since `create` never
  // overwrites.
  auto file = in_file("new file", location, [&] {
    return key.empty() ? store_->create(location) : store_->create_encrypted(location, key);
  });
  const MutexLock lock(mutex_);
  assert(!created_.contains(location) && "a location is used once");
  created_.insert(location);
  return file;
}

void NewFiles::write(const std::string& location, std::string_view bytes) {
  const auto file = create(location);
  in_file("new file", location, [&] {
    file->append(bytes);
    file->close();
  });
}

void NewFiles::discard(const std::string& location) {
  {
    const MutexLock lock(mutex_);
    if (created_.erase(location) == 0) return;
  }
  try {
    store_->remove(location);
  } catch (const Error&) {
    return;  // It stays as an orphan, which harms nothing.
  }
}

void NewFiles::keep_all() {
  const MutexLock lock(mutex_);
  created_.clear();
}

}  // namespace icekeel::table
