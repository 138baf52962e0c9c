#include "io/store_settings.h"

#include <map>

#include "base/mutex.h"
#include "base/secret_text.h"
#include "base/secrets.h"
#include "io/azure/azure_service.h"
#include "io/gcs/gcs_service.h"
#include "io/local_store.h"
#include "io/location.h"
#include "io/routed_store.h"
#include "io/s3/s3_service.h"

namespace icekeel::io {
namespace {

std::shared_ptr<const Store> store_for(const std::string& scheme, const StoreSettings& settings) {
  if (scheme.empty()) return make_local_store();
  if (scheme == "s3") return make_object_store(make_s3_service(settings));
  if (scheme == "gs") return make_object_store(make_gcs_service(settings));
  if (scheme == "abfs") return make_object_store(make_azure_service(settings));
  throw Error(
      ErrorKind::unsupported, fmt::format("icekeel does not reach {}:// storage", scheme),
      "Copy the table to this machine, S3, GCS or Azure, and pass --remap OLD=NEW with its old and new "
      "folders.");
}

/// A table would record such a location, and every message about its files would repeat it.
void refuse_keys_in(std::string_view location) {
  if (password_of(location).empty()) return;
  register_secrets({{"uri", std::string(location)}});
  throw Error(
      ErrorKind::invalid, "keys cannot be part of a location",
      "Give them as properties, such as s3.access-key-id and s3.secret-access-key, or pass --profile.");
}

}  // namespace

std::shared_ptr<const Store> make_store(StoreSettings settings) {
  register_secrets(settings.properties);
  struct State {
    StoreSettings settings;
    Mutex mutex;
    std::map<std::string, std::shared_ptr<const Store>> by_scheme GUARDED_BY(mutex);
  };
  return make_routed_store(
      [state = std::make_shared<State>(std::move(settings))](std::string_view location, Purpose) {
        refuse_keys_in(location);
        const std::string scheme = scheme_of(comparable(location));
        const MutexLock lock(state->mutex);
        std::shared_ptr<const Store>& store = state->by_scheme[scheme];
        if (!store) store = store_for(scheme, state->settings);
        return Route{store.get(), std::string(location)};
      });
}

}  // namespace icekeel::io
