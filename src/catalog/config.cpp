#include "catalog/config.h"

#include <yaml-cpp/yaml.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "io/local_store.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

constexpr std::int64_t max_config_bytes = mib;
/// YAML aliases let a small file describe a tree of unbounded size.
constexpr int max_config_keys = 10'000;
constexpr int max_config_depth = 16;

[[noreturn]] void refuse(const YAML::Mark& mark, std::string_view cause) {
  throw Error(ErrorKind::usage, fmt::format("line {}: {}", mark.line + 1, cause),
              "Fix the file; catalogs go under 'catalog:', each as a name with its properties below it.");
}

void flatten(const YAML::Node& node, const std::string& prefix, int depth, int& keys,
             Properties& properties) {
  for (const auto& member : node) {
    if (++keys > max_config_keys || depth > max_config_depth)
      refuse(node.Mark(), "too many or too deep keys");
    const std::string key = prefix + lowercase(member.first.Scalar());
    if (member.second.IsMap()) flatten(member.second, key + ".", depth + 1, keys, properties);
    if (member.second.IsScalar()) properties[key] = member.second.Scalar();
  }
}

Config to_config(const YAML::Node& root) {
  if (!root.IsMap()) refuse(root.Mark(), "the file must be a map of keys");
  Config config;
  int keys = 0;
  for (const auto& setting : root) {
    const std::string key = lowercase(setting.first.Scalar());
    if (key == "default-catalog" && setting.second.IsScalar())
      config.default_catalog = setting.second.Scalar();
    if (key != "catalog" || setting.second.IsNull()) continue;
    if (!setting.second.IsMap()) refuse(setting.second.Mark(), "'catalog' must be a map of catalogs by name");
    for (const auto& catalog : setting.second) {
      if (!catalog.second.IsMap()) refuse(catalog.first.Mark(), "a catalog must be a map of properties");
      flatten(catalog.second, "", 0, keys, config.catalogs[lowercase(catalog.first.Scalar())]);
    }
  }
  return config;
}

Config read_config_file(const Properties& environment) {
  const auto store = io::make_local_store();
  for (const std::string_view folder :
       {find_property(environment, "PYICEBERG_HOME").value_or(""),
        find_property(environment, "HOME").value_or(""), std::string_view(".")}) {
    const std::string path = io::child_of(folder, ".pyiceberg.yaml");
    std::error_code unreachable;
    if (folder.empty() || !std::filesystem::is_regular_file(path, unreachable)) continue;
    auto config =
        in_file("configuration", path, [&] { return parse_config(store->read(path, max_config_bytes)); });
    if (config) return *std::move(config);
  }
  return {};
}

/// PYICEBERG_CATALOG__PROD__S3__ACCESS_KEY_ID sets `s3.access-key-id` of the catalog `prod`.
void apply_variable(std::string_view variable, const std::string& value, Config& config) {
  constexpr std::string_view catalog_prefix = "pyiceberg_catalog__";
  const auto normalise = [](std::string_view part) {
    return replace_all(replace_all(part, "__", "."), "_", "-");
  };
  const std::string name = lowercase(variable);
  if (name == "pyiceberg_default_catalog" && !value.empty()) config.default_catalog = value;
  if (!name.starts_with(catalog_prefix)) return;
  const std::string_view rest = std::string_view(name).substr(catalog_prefix.size());
  if (const auto split = rest.find("__"); split != std::string_view::npos) {
    config.catalogs[normalise(rest.substr(0, split))][normalise(rest.substr(split + 2))] = value;
  }
}

}  // namespace

std::optional<Config> parse_config(const std::string& yaml) {
  try {
    const YAML::Node root = YAML::Load(yaml);
    if (root.IsNull() || (root.IsMap() && root.size() == 0)) return std::nullopt;
    return to_config(root);
  } catch (const YAML::Exception& error) {
    refuse(error.mark, "not valid YAML: " + error.msg);
  }
}

Config load_config(const Properties& environment) {
  Config config = read_config_file(environment);
  for (const auto& [variable, value] : environment) apply_variable(variable, value, config);
  return config;
}

}  // namespace icekeel::catalog
