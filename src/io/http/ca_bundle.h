#pragma once

#include <string>

struct x509_store_st;

namespace icekeel::io {

/// Returns the path of the system's CA bundle, or empty. The path compiled into libcurl is the build
/// machine's, so it cannot be used.
std::string system_ca_file();

/// Sets `SSL_CERT_FILE` to that path unless it is set, for libraries such as libpq that take OpenSSL's
/// default. Call it before any thread that reads the environment has started.
void default_to_system_ca_file();

/// The certificates of `ca_file`, or the system's if that is empty. They are parsed once and never freed:
/// doing it for each connection would cost more than the handshake.
x509_store_st* trusted_ca_bundle(const std::string& ca_file);

}  // namespace icekeel::io
