#include <algorithm>

#include "io/location.h"
#include "io/object/object_input.h"
#include "io/object/object_service.h"
#include "io/object/read_ahead.h"

namespace icekeel::io {
namespace {

bool is_bucket(std::string_view location) {
  const std::string_view rest = location.substr(std::min(location.size(), scheme_of(location).size() + 3));
  return rest.find('/') >= rest.size() - 1;
}

std::vector<ObjectInfo> by_name(std::vector<ObjectInfo> objects) {
  std::ranges::sort(objects, {}, &ObjectInfo::name);
  return objects;
}

class ObjectStore final : public Store {
 public:
  explicit ObjectStore(std::shared_ptr<const ObjectService> service)
      : service_(std::move(service)), ahead_(service_) {}

  std::string read(std::string_view location, std::int64_t max_bytes) const override {
    FetchedRange first = first_of(location, 0);
    if (first.object_bytes > max_bytes) {
      fail_invalid("the file's size, {}, is over the limit of {}", format_bytes(first.object_bytes),
                   format_bytes(max_bytes));
    }
    if (std::ssize(first.bytes) == first.object_bytes) return std::move(first.bytes);
    std::string bytes(first.object_bytes, '\0');
    open_object(service_, std::string(location), std::move(first))->read_at(0, bytes);
    return bytes;
  }

  std::unique_ptr<InputFile> open(std::string_view location) const override {
    return open_sized(location, -1);
  }
  std::unique_ptr<InputFile> open_sized(std::string_view location,
                                        std::int64_t expected_bytes) const override {
    return open_object(service_, std::string(location), first_of(location, expected_bytes));
  }
  ReadAhead read_ahead(std::vector<SizedFile> files) const override { return ahead_.start(std::move(files)); }

  std::optional<ObjectInfo> stat(std::string_view location) const override {
    ObjectInfo folder{.name = std::string(base_name(location)), .is_folder = true};
    try {
      const bool may_be_file = !location.ends_with('/') && !is_bucket(location);
      if (auto object = may_be_file ? service_->head(location) : std::nullopt) return object;
    } catch (const Error& error) {
      // A grant on "folder/*" does not cover the key "folder".
      if (error.kind() != ErrorKind::denied || !is_known_folder(location)) throw;
      return folder;
    }
    try {
      return service_->has_folder(location) ? std::optional(std::move(folder)) : std::nullopt;
    } catch (const Error& error) {
      // Where nothing can be listed, only files can be found.
      if (error.kind() != ErrorKind::unsupported) throw;
      return std::nullopt;
    }
  }

  std::vector<ObjectInfo> list(std::string_view folder) const override {
    return by_name(service_->list(folder));
  }
  std::vector<ObjectInfo> list_first(std::string_view folder, std::size_t enough) const override {
    return by_name(service_->list_first(folder, enough));
  }
  std::vector<ObjectInfo> list_deep(std::string_view folder) const override {
    auto all = service_->list_few(folder);
    return all ? by_name(*std::move(all)) : list(folder);
  }

  std::string fingerprint(std::string_view /*location*/) const override { return {}; }
  std::string resolve(std::string_view location) const override {
    std::string name = comparable(location);
    while (name.ends_with('/')) name.pop_back();
    return name;
  }
  bool is_remote(std::string_view /*location*/) const override { return true; }
  Restrictions restrictions(std::string_view folder) const override { return service_->restrictions(folder); }
  std::optional<bool> keeps_versions(std::string_view location) const override {
    return service_->keeps_versions(location);
  }

  std::unique_ptr<OutputFile> create(std::string_view location) const override {
    return service_->create(location);
  }
  KmsKey kms_key_of(std::string_view location) const override { return service_->kms_key_of(location); }
  std::unique_ptr<OutputFile> create_encrypted(std::string_view location, const KmsKey& key) const override {
    return service_->create_encrypted(location, key);
  }
  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    return service_->put_if_absent(location, bytes);
  }
  void put(std::string_view location, std::string_view bytes) const override {
    service_->put(location, bytes);
  }

  void remove(std::string_view location) const override {
    if (auto failure = std::move(service_->remove(std::array{std::string(location)}).front()))
      throw *std::move(failure);
  }
  std::vector<std::optional<Error>> remove_all(std::span<const std::string> locations) const override {
    return service_->remove(locations);
  }

  MoveOutcome move(std::string_view from, std::string_view to) const override {
    if (service_->head(to)) return service_->head(from) ? MoveOutcome::taken : MoveOutcome::missing;
    if (!service_->copy(from, to)) return MoveOutcome::missing;
    remove(from);
    return MoveOutcome::moved;
  }

  // An object is durable once it is acknowledged, and a folder is only the start of some names.
  void sync(std::string_view /*folder*/) const override {}
  void remove_empty_folder(std::string_view /*folder*/) const override {}

 private:
  bool is_known_folder(std::string_view location) const {
    try {
      return service_->has_folder(location);
    } catch (const Error&) {
      return false;
    }
  }

  FetchedRange first_of(std::string_view location, std::int64_t expected_bytes) const {
    auto early = ahead_.take(location);
    return early ? *std::move(early) : fetch_first(*service_, location, expected_bytes);
  }

  std::shared_ptr<const ObjectService> service_;
  mutable ReadAheads ahead_;
};

}  // namespace

std::shared_ptr<const Store> make_object_store(std::shared_ptr<const ObjectService> service) {
  return std::make_shared<ObjectStore>(std::move(service));
}

}  // namespace icekeel::io
