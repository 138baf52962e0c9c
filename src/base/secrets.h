#pragma once

// No code prints a secret on purpose. This is the second fence, for one that a server or a library repeats.

#include <string>
#include <string_view>

#include "base/properties.h"

namespace icekeel::inline base {

/// From now on, `without_secrets` hides this text, unless it is so short that it could be a common word.
void keep_secret(std::string_view secret);
/// The value of each property whose name says that it is one, and the password of each URI.
void keep_secrets(const Properties& properties);

/// Every `Error`, warning and trace passes through this. It also masks the secrets of any location in the
/// text.
std::string without_secrets(std::string text);

/// A URI without its user, password and query. Any other text stays as it is.
std::string public_uri(std::string_view uri);

}  // namespace icekeel::inline base
