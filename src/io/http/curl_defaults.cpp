// The libcurl that we ship looks for its CA bundle at a path of the machine that built it. Google's, Azure's
// and OpenTelemetry's libraries make handles of their own, and Arrow gives no way to configure Google's. So
// the program defines the two functions that give a handle its defaults, and the dynamic linker sends every
// library here.

#include <curl/curl.h>
#include <dlfcn.h>

#include <cstdlib>

#include "io/http/ca_bundle.h"

namespace {

void set_default_ca_bundle(CURL* handle) {
  static const std::string bundle = [] {
    for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
      if (const char* path = std::getenv(variable); path != nullptr && *path != '\0')
        return std::string(path);
    }
    return icekeel::io::system_ca_file();
  }();
  if (handle != nullptr && !bundle.empty()) curl_easy_setopt(handle, CURLOPT_CAINFO, bundle.c_str());
}

}  // namespace

extern "C" CURL* curl_easy_init() {
  static const auto libcurls =
      reinterpret_cast<decltype(&curl_easy_init)>(::dlsym(RTLD_NEXT, "curl_easy_init"));
  CURL* handle = libcurls();
  set_default_ca_bundle(handle);
  return handle;
}

extern "C" void curl_easy_reset(CURL* curl) {
  static const auto libcurls =
      reinterpret_cast<decltype(&curl_easy_reset)>(::dlsym(RTLD_NEXT, "curl_easy_reset"));
  libcurls(curl);
  set_default_ca_bundle(curl);
}
