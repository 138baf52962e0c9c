#include "console/content/source.h"

#include <algorithm>

#include "base/secrets.h"
#include "base/text.h"
#include "catalog/config.h"
#include "catalog/describe.h"
#include "catalog/glue/glue_client.h"
#include "console/content/remembered.h"
#include "io/aws/athena.h"
#include "io/aws/profiles.h"

namespace icekeel::console {
namespace {

/// A profile that cannot be used fails in the pane that first needs it.
void connect_to_aws(Source& source, const Properties& properties) {
  const auto service = [&](const std::string& name, const Properties& own) {
    return std::make_shared<Remembered<io::AwsService>>([name, own, access = source.engine.access()] {
      io::AwsService found = io::find_aws_service(name, own, access.environment, access.events);
      found.http.max_attempts = std::min(found.http.max_attempts, 3);  // A person is waiting, and can retry.
      return found;
    });
  };
  const auto glue = [service = service("glue", properties)](std::string_view catalog_id) -> AwsCall {
    return [service, id = std::string(catalog_id)](std::string_view operation, const Json& request) {
      return catalog::GlueClient(*service->get(), id).read(operation, request).body;
    };
  };
  source.glue_catalog = glue(find_property(properties, "glue.id").value_or(""));
  source.glue_etl = glue("");
  // Athena would read a table of the same name in the caller's own account.
  if (properties.contains("glue.id")) return;
  source.athena = [athena = service("athena", io::athena_properties(properties))](std::string_view operation,
                                                                                  const Json& request) {
    return io::call_aws(*athena->get(), io::athena_api, operation, request);
  };
}

class SourceList {
 public:
  explicit SourceList(const engine::Engine& engine) : engine_(engine) {}

  void add(const std::string& name, catalog::Access access, Invocation invocation) {
    if (std::ranges::contains(sources_, name, &Source::name)) return;
    access.environment = engine_.access().environment;
    access.events = engine_.events();
    access.is_dry_run = true;
    const catalog::CatalogDescription description = catalog::describe_catalog(access);
    Source source{name, description.kind, engine_.with_access(std::move(access), std::move(invocation))};
    if (description.kind == "glue") connect_to_aws(source, description.properties);
    sources_.push_back(std::make_shared<const Source>(std::move(source)));
  }

  /// An empty `profile` means the credentials that the environment gives.
  void add_glue(const std::string& profile, const std::string& region) {
    // A profile without a region is listed, and says so when it is shown.
    if (region.empty() && profile.empty()) return;
    const std::string name(trim(fmt::format("glue {}{}", profile.empty() ? "" : profile + " ", region)));
    catalog::Access access{.catalog = name, .properties = {{"type", "glue"}, {"client.region", region}}};
    Invocation invocation{.catalog = {"-c", "glue"}, .access = {"--region", region}};
    if (!profile.empty()) {
      access.properties.emplace("client.profile-name", profile);
      invocation.access.append_range(std::array{std::string("--profile"), profile});
    }
    add(name, std::move(access), std::move(invocation));
  }

  const std::vector<SourcePtr>& sources() const { return sources_; }

 private:
  const engine::Engine& engine_;
  std::vector<SourcePtr> sources_;
};

}  // namespace

std::atomic<int>& running_athena_queries() {
  static std::atomic<int> running = 0;
  return running;
}

std::vector<SourcePtr> find_sources(const engine::Engine& engine, const std::vector<std::string>& regions) {
  const catalog::Access& access = engine.access();
  const Invocation& invocation = engine.invocation();
  const auto variable = [&](std::string_view name) {
    return std::string(find_property(access.environment, name).value_or(""));
  };
  const auto property = [&](std::string_view key, std::string_view otherwise) {
    return std::string(find_property(access.properties, key).value_or(otherwise));
  };
  const catalog::Config config = catalog::load_config(access.environment);
  SourceList list(engine);
  const std::string named = access.catalog.empty() ? variable("ICEKEEL_CATALOG") : access.catalog;
  const std::string first = lowercase(named.empty() ? config.default_catalog : named);
  if (config.catalogs.contains(first)) {
    list.add(first, access, invocation);
  } else if (!named.empty() || access.properties.contains("uri") || access.properties.contains("type")) {
    list.add(named.empty() ? "default" : public_uri(named), access, invocation);
  }

  const std::string usual_region = property(
      "client.region", variable(variable("AWS_REGION").empty() ? "AWS_DEFAULT_REGION" : "AWS_REGION"));
  const std::map<std::string, std::string> profiles = io::aws_profile_regions(access.environment);
  const auto add_profile = [&](const std::string& profile) {
    const auto own = profiles.find(profile);
    const bool has_own = own != profiles.end() && !own->second.empty();
    list.add_glue(profile, property("client.region", has_own ? own->second : usual_region));
    for (const std::string& region : regions) list.add_glue(profile, region);
  };
  const std::string chosen_profile = property("client.profile-name", variable("AWS_PROFILE"));
  if (!chosen_profile.empty()) add_profile(chosen_profile);
  for (const auto& [name, properties] : config.catalogs)
    list.add(name, {.catalog = name}, {.catalog = {"-c", name}, .thresholds = invocation.thresholds});
  if (profiles.empty() || !variable("AWS_ACCESS_KEY_ID").empty()) add_profile("");
  for (const auto& [profile, region] : profiles) add_profile(profile);
  if (!list.sources().empty()) return list.sources();
  throw Error(ErrorKind::usage, "there is no catalog and no AWS profile to look at",
              "Pass --catalog, configure one in .pyiceberg.yaml, or try `icekeel console --demo`.");
}

}  // namespace icekeel::console
