#pragma once

// Redaction of secrets. No code prints a secret on purpose; this is a second line of defence, for secrets
// that a server or a library echoes.

#include <string>
#include <string_view>

#include "base/properties.h"

namespace icekeel::inline base {

/// Makes `without_secrets` redact this text from now on, unless it is so short that it could be a common
/// word.
void register_secret(std::string_view secret);
/// Registers the value of each property whose name marks a secret, and the password of each URI.
void register_secrets(const Properties& properties);

/// Redacts the registered secrets, and the secrets of any location in the text. Every `Error`, warning and
/// trace passes through this.
std::string without_secrets(std::string text);

/// A URI without its user, password and query. Any other text stays as it is.
std::string public_uri(std::string_view uri);

}  // namespace icekeel::inline base
