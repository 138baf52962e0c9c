#include "io/routed_store.h"

#include <map>

#include "io/location.h"

namespace icekeel::io {
namespace {

class RoutedStore final : public Store {
  template <typename Method, typename... Arguments>
  auto pass(Purpose purpose, Method method, std::string_view location, const Arguments&... arguments) const {
    const Route route = router_(location, purpose);
    return (route.store->*method)(route.location, arguments...);
  }

  /// Errors give the remapped location, since that is where the file was looked for.
  template <typename Method, typename... Arguments>
  auto fetch(Method method, std::string_view location, const Arguments&... arguments) const {
    const Route route = router_(location, Purpose::read);
    const auto call = [&] { return (route.store->*method)(route.location, arguments...); };
    return route.location == location ? call() : with_context("remapped to " + route.location, call);
  }

 public:
  explicit RoutedStore(Router router) : router_(std::move(router)) {}

  std::string read(std::string_view location, std::int64_t max_bytes) const override {
    return fetch(&Store::read, location, max_bytes);
  }
  std::unique_ptr<InputFile> open(std::string_view location) const override {
    return fetch(&Store::open, location);
  }
  std::unique_ptr<InputFile> open_sized(std::string_view location,
                                        std::int64_t expected_bytes) const override {
    return fetch(&Store::open_sized, location, expected_bytes);
  }
  std::optional<ObjectInfo> stat(std::string_view location) const override {
    return pass(Purpose::read, &Store::stat, location);
  }
  std::vector<ObjectInfo> list(std::string_view folder) const override {
    return pass(Purpose::read, &Store::list, folder);
  }
  std::vector<ObjectInfo> list_first(std::string_view folder, std::size_t enough) const override {
    return pass(Purpose::read, &Store::list_first, folder, enough);
  }
  std::vector<ObjectInfo> list_deep(std::string_view folder) const override {
    return pass(Purpose::read, &Store::list_deep, folder);
  }
  std::optional<std::vector<ObjectInfo>> list_names(std::string_view folder) const override {
    return pass(Purpose::read, &Store::list_names, folder);
  }
  std::optional<bool> keeps_versions(std::string_view location) const override {
    return pass(Purpose::read, &Store::keeps_versions, location);
  }

  // Tables may name locations that we cannot reach, and asking about those is not an error.
  std::string fingerprint(std::string_view location) const override {
    const auto route = route_if_any(location);
    return route ? route->store->fingerprint(route->location) : "";
  }
  std::string resolve(std::string_view location) const override {
    const auto route = route_if_any(location);
    return route ? route->store->resolve(route->location) : comparable(location);
  }
  Restrictions restrictions(std::string_view folder) const override {
    const auto route = route_if_any(folder);
    return route ? route->store->restrictions(route->location) : Restrictions();
  }
  bool is_remote(std::string_view location) const override {
    const auto route = route_if_any(location);
    return route && route->store->is_remote(route->location);
  }

  ReadAhead read_ahead(std::vector<SizedFile> files) const override {
    std::map<const Store*, std::vector<SizedFile>> by_store;
    for (const SizedFile& file : files) {
      if (auto route = route_if_any(file.location))
        by_store[route->store].push_back({std::move(route->location), file.size_bytes});
    }
    const auto all = std::make_shared<std::vector<ReadAhead>>();
    for (auto& [store, own] : by_store) all->push_back(store->read_ahead(std::move(own)));
    return all;
  }

  std::unique_ptr<OutputFile> create(std::string_view location) const override {
    return pass(Purpose::change, &Store::create, location);
  }
  KmsKey kms_key_of(std::string_view location) const override {
    const auto route = route_if_any(location);
    return route ? route->store->kms_key_of(route->location) : KmsKey();
  }
  std::unique_ptr<OutputFile> create_encrypted(std::string_view location, const KmsKey& key) const override {
    return pass(Purpose::change, &Store::create_encrypted, location, key);
  }
  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    return pass(Purpose::change, &Store::put_if_absent, location, bytes);
  }
  void put(std::string_view location, std::string_view bytes) const override {
    pass(Purpose::change, &Store::put, location, bytes);
  }
  void remove(std::string_view location) const override { pass(Purpose::change, &Store::remove, location); }
  void sync(std::string_view folder) const override { pass(Purpose::read, &Store::sync, folder); }
  void remove_empty_folder(std::string_view folder) const override {
    pass(Purpose::change, &Store::remove_empty_folder, folder);
  }

  std::vector<std::optional<Error>> remove_all(std::span<const std::string> locations) const override {
    struct StoreBatch {
      std::vector<std::string> locations;
      std::vector<std::size_t> places;
    };
    std::vector<std::optional<Error>> failures(locations.size());
    std::map<const Store*, StoreBatch> by_store;
    for (std::size_t i = 0; i < locations.size(); ++i) {
      try {
        Route route = router_(locations[i], Purpose::change);
        by_store[route.store].locations.push_back(std::move(route.location));
        by_store[route.store].places.push_back(i);
      } catch (const Error& error) {
        failures[i] = error;
      }
    }
    for (const auto& [store, share] : by_store) {
      for (std::size_t i = 0; std::optional<Error>& failure : store->remove_all(share.locations))
        failures[share.places[i++]] = std::move(failure);
    }
    return failures;
  }

  MoveOutcome move(std::string_view from, std::string_view to) const override {
    const Route source = router_(from, Purpose::change);
    const Route target = router_(to, Purpose::change);
    if (source.store == target.store) return source.store->move(source.location, target.location);
    throw Error(ErrorKind::unsupported,
                fmt::format("the file cannot be moved to another kind of storage, {}", to),
                "Choose a location on the same kind of storage as the table.");
  }

 private:
  std::optional<Route> route_if_any(std::string_view location) const {
    try {
      return router_(location, Purpose::read);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) throw;
      return std::nullopt;
    }
  }

  Router router_;
};

}  // namespace

std::shared_ptr<const Store> make_routed_store(Router router) {
  return std::make_shared<RoutedStore>(std::move(router));
}

std::shared_ptr<const Store> refusing_changes(std::shared_ptr<const Store> inner) {
  return make_routed_store([inner = std::move(inner)](std::string_view location, Purpose purpose) {
    if (purpose == Purpose::change) throw Error(ErrorKind::usage, "--dry-run: this would change a file");
    return Route{inner.get(), std::string(location)};
  });
}

}  // namespace icekeel::io
