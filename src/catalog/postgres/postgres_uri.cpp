#include "catalog/postgres/postgres_uri.h"

#include <libpq-fe.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"
#include "io/http/http.h"

namespace icekeel::catalog {
namespace {

constexpr auto none = std::string_view::npos;

[[noreturn]] void refuse(std::string_view cause) {
  throw Error(
      ErrorKind::usage, fmt::format("the catalog's PostgreSQL URI {}", cause),
      "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=require, with any of @ / ? % in "
      "the password escaped, as %40 %2F %3F %25.");
}

bool is_keyword(std::string_view name) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfoParse("", nullptr),
                                                                             PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (name == option->keyword) return true;
  }
  return false;
}

/// Takes "user:password@" off the front of `rest`. People leave all sorts of characters in a password
/// unescaped, so the last "@" ends it, unless that lies in a query that follows a database.
void take_user(std::string_view& rest, Properties& keywords) {
  const std::string_view before_query = rest.substr(0, rest.find('?'));
  const auto at = (before_query.contains('/') ? before_query : rest).rfind('@');
  if (at == none) return;
  const std::string_view user = rest.substr(0, at);
  const auto colon = user.find(':');
  keywords["user"] = io::url_unescape(user.substr(0, colon));
  if (colon != none) keywords["password"] = io::url_unescape(user.substr(colon + 1));
  rest.remove_prefix(at + 1);
}

/// "a:5432,[::1]".
void read_hosts(std::string_view text, Properties& keywords) {
  if (text.empty()) return;
  std::vector<std::string> hosts;
  std::vector<std::string> ports;
  for (const std::string& server : split(text, ',')) {
    const auto bracket = server.starts_with('[') ? server.find(']') : 0;
    if (bracket == none) refuse("has a bracket that is not closed");
    const auto colon = server.find(':', bracket);
    hosts.push_back(io::url_unescape(bracket > 0 ? server.substr(1, bracket - 1) : server.substr(0, colon)));
    ports.push_back(colon == none ? "" : server.substr(colon + 1));
    if (!ports.back().empty() && !parse_integer(ports.back())) refuse("has a port that is not a number");
  }
  keywords["host"] = join(hosts, ",");
  if (!std::ranges::all_of(ports, &std::string::empty)) keywords["port"] = join(ports, ",");
}

/// The JDBC driver has dozens of tuning options, which are ignored.
void set_jdbc_option(std::string_view key, const std::string& value, Properties& keywords) {
  const std::string name = lowercase(key);  // As .pyiceberg.yaml gives it.
  if (name == "ssl" && lowercase(value) != "false") keywords.emplace("sslmode", "verify-full");
  if (name == "connecttimeout") keywords["connect_timeout"] = value;
  if (name == "applicationname") keywords["application_name"] = value;
  if (name == "targetservertype" && value == "primary") keywords["target_session_attrs"] = "primary";
  if (name == "currentschema")
    keywords["options"] += " -c search_path=" + replace_all(replace_all(value, "\\", "\\\\"), " ", "\\ ");
  if (name == "options") {
    keywords["options"] += " " + value;
  } else if (is_keyword(name)) {
    keywords[name] = value;
  }
}

void read_query(std::string_view query, bool is_jdbc, Properties& keywords) {
  for (const std::string& pair : split(query, '&')) {
    if (pair.empty()) continue;
    const auto equals = pair.find('=');
    const std::string name = io::url_unescape(pair.substr(0, equals));
    const std::string value =
        equals == none ? "" : io::url_unescape(replace_all(pair.substr(equals + 1), "+", " "));
    if (is_jdbc) {
      set_jdbc_option(name, value, keywords);
    } else if (is_keyword(name)) {
      keywords[name] = value;
    } else {
      refuse("has a parameter that libpq does not know");
    }
  }
}

}  // namespace

Properties postgres_keywords(std::string_view uri, const Properties& properties) {
  const auto slashes = uri.find("://");
  if (slashes == none) refuse("has no ://");
  std::string_view rest = uri.substr(slashes + 3);
  Properties keywords;
  take_user(rest, keywords);
  const auto mark = rest.find('?');
  const std::string_view path = rest.substr(0, mark);
  const auto slash = path.find('/');
  read_hosts(path.substr(0, slash), keywords);
  if (slash != none) keywords["dbname"] = io::url_unescape(path.substr(slash + 1));
  constexpr std::string_view prefix = "jdbc.";
  for (const auto& [key, value] : properties) {
    if (key.starts_with(prefix)) set_jdbc_option(key.substr(prefix.size()), value, keywords);
  }
  if (mark != none) read_query(rest.substr(mark + 1), uri.starts_with("jdbc:"), keywords);
  for (const auto& [name, value] : keywords) {
    if (value.contains('\0')) refuse("holds a zero byte");
    if (names_a_secret(name)) register_secret(value);
  }
  return keywords;
}

}  // namespace icekeel::catalog
