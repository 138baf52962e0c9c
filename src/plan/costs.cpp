#include "plan/costs.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace icekeel::plan {
namespace {

constexpr std::int64_t read_request_bytes = 4 * mib;
constexpr std::int64_t write_request_bytes = 8 * mib;
/// A commit writes a manifest of new files, a manifest of removed files, a manifest list and a metadata file.
constexpr std::int64_t writes_per_commit = 4;
constexpr std::int64_t month_ms = 30 * day_ms;

/// The output is assumed to be as large as the input, and is read back for verification.
Cost rewrite_cost(const Step& step, const Prices& prices) {
  const Forecast& forecast = step.forecast;
  Cost cost{.read_requests = 2 * (forecast.bytes_read / read_request_bytes),
            .write_requests = (forecast.bytes_read / write_request_bytes) + writes_per_commit,
            .monthly_storage_usd = monthly_usd(forecast.bytes_read, prices)};
  for (const Change change :
       {forecast.data_files.value_or(Change{}), forecast.delete_files.value_or(Change{}),
        forecast.manifests.value_or(Change{})}) {
    cost.read_requests += change.removed + change.added;
    cost.write_requests += change.added;
  }
  return cost;
}

/// These steps read a few columns, and write little but metadata.
Cost reading_cost(const Step& step) {
  const std::int64_t files = step.row_expiry ? std::ssize(step.row_expiry->files) : 0;
  return {.read_requests = (2 * files) + divide_up(step.forecast.bytes_read, read_request_bytes),
          .write_requests = writes_per_commit,
          .monthly_storage_usd = 0};
}

/// A move costs a HEAD of both names and a copy. A file that waits in place costs a HEAD before it is
/// deleted. Deletes are free.
Cost removal_cost(const Step& step, const CostBasis& basis, bool keeps_versions) {
  const Forecast& forecast = step.forecast;
  const std::int64_t held = basis.quarantine_ms ? forecast.objects_deleted.value_or(0) : 0;
  const bool moves =
      basis.quarantine_ms && (step.action == policy::Action::orphans || basis.moves_expired_files);
  Cost cost{.read_requests = moves ? 2 * held : held,
            .write_requests = (moves ? held : 0) + writes_per_commit};
  if (!forecast.bytes_freed) return cost;
  const double month = monthly_usd(*forecast.bytes_freed, basis.prices);
  cost.quarantine_usd = month * static_cast<double>(basis.quarantine_ms.value_or(0)) / month_ms;
  // In a versioned bucket the original is kept indefinitely, and so is its copy in quarantine.
  cost.monthly_storage_usd = !keeps_versions ? 0 - month : moves ? month : 0;
  return cost;
}

std::string assumptions(const Prices& prices) {
  return fmt::format(
      "Costs assume {}: ${:g} for 1,000 reads, ${:g} for 1,000 writes or copies, and ${:g} for a GiB-month; "
      "--price changes them. Transfer between regions, key management, the catalog and walks of the metadata "
      "are "
      "left out.",
      prices == Prices{} ? "S3 Standard's list prices in us-east-1" : "your prices", prices.thousand_reads,
      prices.thousand_writes, prices.gib_month);
}

}  // namespace

Prices parse_prices(const Properties& overrides) {
  Prices prices;
  for (const auto& [name, text] : overrides) {
    double* const price = name == "read"      ? &prices.thousand_reads
                          : name == "write"   ? &prices.thousand_writes
                          : name == "storage" ? &prices.gib_month
                          : name == "scan"    ? &prices.tib_scanned
                                              : nullptr;
    const double usd = parse_number(text).value_or(-1);
    if (price == nullptr || usd < 0 || usd > 1e6) {
      throw Error(ErrorKind::usage, fmt::format("--price: '{}={}' is not valid", name, text),
                  "Give dollars: read=0.0004 or write=0.005 for 1,000 requests, storage=0.023 for a "
                  "GiB-month, or scan=5 for a TiB that queries read.");
    }
    *price = usd;
  }
  return prices;
}

double monthly_usd(std::int64_t bytes, const Prices& prices) {
  return static_cast<double>(bytes) / static_cast<double>(gib) * prices.gib_month;
}

Cost estimate_cost(const Step& step, const CostBasis& basis, bool keeps_versions) {
  Cost cost = step.action >= policy::Action::expire ? removal_cost(step, basis, keeps_versions)
              : step.row_expiry || step.statistics  ? reading_cost(step)
                                                    : rewrite_cost(step, basis.prices);
  cost.requests_usd = ((static_cast<double>(cost.read_requests) * basis.prices.thousand_reads) +
                       (static_cast<double>(cost.write_requests) * basis.prices.thousand_writes)) /
                      1000;
  return cost;
}

void add_costs(Plan& plan, const table::Table& table, const CostBasis& basis) {
  const std::string& location = table.metadata.location;
  if (!table.store->is_remote(location)) return;
  std::optional<bool> keeps_versions;
  for (Step& step : plan.steps) {
    if (step.location != location || step.table.text != table.name.text || step.cost) continue;
    if (step.action >= policy::Action::expire && !keeps_versions) {
      keeps_versions = table.store->keeps_versions(location).value_or(false);
      const PlanNote warning{
          step.table,
          "The bucket is versioned, so deleting frees nothing until a lifecycle rule expires noncurrent "
          "versions. Those versions also allow recovery, so consider --no-quarantine."};
      const auto repeats = [&](const PlanNote& note) {
        return note.table.text == step.table.text && note.message == warning.message;
      };
      if (*keeps_versions && std::ranges::none_of(plan.notes, repeats)) plan.notes.push_back(warning);
    }
    step.cost = estimate_cost(step, basis, keeps_versions.value_or(false));
    plan.cost_assumptions = assumptions(basis.prices);
  }
}

std::string format_dollars(double usd) {
  const double size = std::abs(usd);
  return size < 0.001 ? "under $0.001" : fmt::format("${:.{}f}", size, size < 0.1 ? 3 : 2);
}

}  // namespace icekeel::plan
