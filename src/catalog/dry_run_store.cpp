#include "catalog/dry_run_store.h"

#include "base/error.h"

namespace icekeel {
namespace {

class DryRunStore final : public Store {
 public:
  explicit DryRunStore(std::shared_ptr<const Store> inner) : inner_(std::move(inner)) {}

  std::string read(std::string_view location, std::int64_t max_bytes) const override {
    return inner_->read(location, max_bytes);
  }
  std::unique_ptr<InputFile> open(std::string_view location) const override { return inner_->open(location); }
  std::optional<ObjectInfo> stat(std::string_view location) const override { return inner_->stat(location); }
  std::vector<ObjectInfo> list(std::string_view folder) const override { return inner_->list(folder); }
  std::string fingerprint(std::string_view location) const override { return inner_->fingerprint(location); }
  std::string resolve(std::string_view location) const override { return inner_->resolve(location); }

  std::unique_ptr<OutputFile> create(std::string_view /*location*/) const override { refuse(); }
  bool put_if_absent(std::string_view /*location*/, std::string_view /*bytes*/) const override { refuse(); }
  void put(std::string_view /*location*/, std::string_view /*bytes*/) const override { refuse(); }
  void remove(std::string_view /*location*/) const override { refuse(); }
  MoveOutcome move(std::string_view /*from*/, std::string_view /*to*/) const override { refuse(); }
  void sync(std::string_view /*folder*/) const override { refuse(); }
  void remove_empty_folder(std::string_view /*folder*/) const override { refuse(); }

 private:
  [[noreturn]] static void refuse() { throw Error(ErrorKind::usage, "--dry-run: this would change a file"); }

  std::shared_ptr<const Store> inner_;
};

}  // namespace

std::shared_ptr<const Store> refusing_changes(std::shared_ptr<const Store> inner) {
  return std::make_shared<DryRunStore>(std::move(inner));
}

}  // namespace icekeel
