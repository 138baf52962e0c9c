#include "io/remap.h"

#include <algorithm>

#include "base/error.h"
#include "io/location.h"

namespace icekeel {
namespace {

bool starts_a_location(std::string_view text) {
  return text.starts_with('/') || text.starts_with("./") || text.starts_with("../") ||
         !scheme_of(text).empty();
}

class RemappedStore final : public Store {
 public:
  RemappedStore(std::shared_ptr<const Store> inner, std::vector<RemapRule> rules)
      : inner_(std::move(inner)), rules_(std::move(rules)) {}

  std::string read(std::string_view location, std::int64_t max_bytes) const override {
    const std::string real = remap(location, rules_);
    if (real == location) return inner_->read(real, max_bytes);
    return with_context("remapped to " + real, [&] { return inner_->read(real, max_bytes); });
  }
  std::optional<ObjectInfo> stat(std::string_view location) const override {
    return inner_->stat(remap(location, rules_));
  }
  std::vector<ObjectInfo> list(std::string_view folder) const override {
    return inner_->list(remap(folder, rules_));
  }
  std::string fingerprint(std::string_view location) const override {
    return inner_->fingerprint(remap(location, rules_));
  }
  std::string resolve(std::string_view location) const override {
    return inner_->resolve(remap(location, rules_));
  }
  std::unique_ptr<InputFile> open(std::string_view location) const override {
    const std::string real = remap(location, rules_);
    if (real == location) return inner_->open(real);
    return with_context("remapped to " + real, [&] { return inner_->open(real); });
  }

  std::unique_ptr<OutputFile> create(std::string_view location) const override {
    return inner_->create(to_change(location));
  }
  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    return inner_->put_if_absent(to_change(location), bytes);
  }
  void put(std::string_view location, std::string_view bytes) const override {
    inner_->put(to_change(location), bytes);
  }
  void remove(std::string_view location) const override { inner_->remove(to_change(location)); }
  MoveOutcome move(std::string_view from, std::string_view to) const override {
    return inner_->move(to_change(from), to_change(to));
  }
  void sync(std::string_view folder) const override { inner_->sync(remap(folder, rules_)); }
  void remove_empty_folder(std::string_view folder) const override {
    inner_->remove_empty_folder(to_change(folder));
  }

 private:
  /// The original must be safe, so a change that no rule leads away from it is refused.
  std::string to_change(std::string_view location) const {
    const auto matches = [&](const RemapRule& rule) { return strip_folder(location, rule.from).has_value(); };
    if (std::ranges::any_of(rules_, matches)) return remap(location, rules_);
    throw Error(ErrorKind::usage,
                "no --remap rule matches it, so writing there could change the original table",
                "Add a --remap for the table's location, or leave --remap out.");
  }

  std::shared_ptr<const Store> inner_;
  std::vector<RemapRule> rules_;
};

}  // namespace

RemapRule parse_remap_rule(std::string_view text) {
  auto split = text.find('=');
  for (auto at = split; at != std::string_view::npos; at = text.find('=', at + 1)) {
    if (!starts_a_location(text.substr(at + 1))) continue;
    split = at;
    break;
  }
  if (split == std::string_view::npos || split == 0 || split + 1 == text.size()) {
    throw Error(ErrorKind::usage, fmt::format("--remap: '{}' is not OLD=NEW", text),
                "For example: --remap s3://bucket/warehouse=/data/warehouse");
  }
  return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

std::string remap(std::string_view location, std::span<const RemapRule> rules) {
  for (const RemapRule& rule : rules) {
    if (const auto rest = strip_folder(location, rule.from)) {
      return rest->empty() ? rule.to : child_of(rule.to, rest->substr(1));
    }
  }
  return std::string(location);
}

std::shared_ptr<const Store> with_remap(std::shared_ptr<const Store> inner, std::vector<RemapRule> rules) {
  if (rules.empty()) return inner;
  return std::make_shared<RemappedStore>(std::move(inner), std::move(rules));
}

}  // namespace icekeel
