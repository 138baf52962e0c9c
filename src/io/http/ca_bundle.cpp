#include "io/http/ca_bundle.h"

#include <openssl/x509_vfy.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/mutex.h"

namespace icekeel::io {

std::string system_ca_file() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(path, R_OK) == 0) return path;
  }
  return {};
}

void default_to_system_ca_file() {
  if (const std::string path = system_ca_file(); !path.empty())
    ::setenv("SSL_CERT_FILE", path.c_str(), /*replace=*/0);
}

x509_store_st* trusted_ca_bundle(const std::string& ca_file) {
  struct Loaded {
    Mutex mutex;
    std::map<std::string, X509_STORE*> stores GUARDED_BY(mutex);
  };
  static auto& loaded = *new Loaded;
  const MutexLock lock(loaded.mutex);
  if (const auto found = loaded.stores.find(ca_file); found != loaded.stores.end()) return found->second;

  const std::string path = ca_file.empty() ? system_ca_file() : ca_file;
  X509_STORE* store = X509_STORE_new();
  if ((path.empty() ? X509_STORE_set_default_paths(store) : X509_STORE_load_file(store, path.c_str())) != 1) {
    X509_STORE_free(store);
    throw Error(ErrorKind::usage, fmt::format("no certificate authority can be read from {}", path),
                "Name a PEM file in SSL_CERT_FILE, AWS_CA_BUNDLE or the catalog's ssl.cabundle.");
  }
  X509_STORE_set_flags(store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
  return loaded.stores[ca_file] = store;
}

}  // namespace icekeel::io
