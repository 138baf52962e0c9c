#include "io/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <memory>

namespace icekeel::io {

std::string to_base64(std::string_view bytes) {
  std::string text((4 * ((bytes.size() + 2) / 3)) + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(std::to_address(bytes.begin())),
                              static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.empty()) return "";
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(std::to_address(text.begin())),
                                   static_cast<int>(text.size()));
  // OpenSSL counts the padding as bytes.
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  bytes.resize(std::max(size - padding, 0));
  return to_base64(bytes) == text ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace icekeel::io
