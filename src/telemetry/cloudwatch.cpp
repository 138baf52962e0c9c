#include "telemetry/cloudwatch.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/json/json.h"
#include "base/text.h"
#include "io/aws/json_protocol.h"

namespace icekeel::telemetry {
namespace {

/// CloudWatch takes only printable ASCII.
Json dimension(const char* name, std::string_view value) {
  constexpr std::size_t max_bytes = 1024;
  std::string text;
  for (const char c : value)
    text += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return {{"Name", name}, {"Value", text.substr(0, max_bytes)}};
}

struct DatumList {
  Json& data;
  Json dimensions;

  void add(const std::string& name, const Json& value) const {
    data.push_back({{"MetricName", name},
                    {"Dimensions", dimensions},
                    {"Value", value},
                    {"Unit", name.contains("size") ? "Bytes" : "Count"}});
  }
  void add_spread(std::string_view group, std::string_view figure, const Spread& spread) const {
    add(fmt::format("{}.avg_{}", group, figure), spread.mean);
    add(fmt::format("{}.max_{}", group, figure), spread.most);
    add(fmt::format("{}.min_{}", group, figure), spread.least);
  }
};

/// The deviation and the skew are those of a sample, as pandas has them.
void add_partition_figures(const DatumList& list, const diagnosis::Diagnosis& diagnosis,
                           std::string_view name, std::int64_t table::Tally::* figure) {
  std::vector<std::int64_t> values;
  for (const std::uint32_t partition : diagnosis.partitions.by_rows)
    values.push_back(diagnosis.partition_table[partition].data.*figure);
  if (values.empty()) return;
  const std::int64_t total = std::ranges::fold_left(values, std::int64_t{0}, std::plus{});
  list.add_spread("partitions", name,
                  {std::ranges::min(values), std::ranges::max(values), total / std::ssize(values)});
  const auto n = static_cast<double>(values.size());
  double squares = 0;
  double cubes = 0;
  for (const std::int64_t value : values) {
    const double distance = static_cast<double>(value) - (static_cast<double>(total) / n);
    squares += distance * distance;
    cubes += distance * distance * distance;
  }
  const auto rounded = [](double value) { return std::round(value * 100) / 100; };
  if (n < 2) return;
  const double deviation = std::sqrt(squares / (n - 1));
  list.add(fmt::format("partitions.deviation_{}", name), rounded(deviation));
  if (n < 3) return;
  list.add(fmt::format("partitions.skew_{}", name),
           deviation == 0 ? 0 : rounded(n / (n - 1) / (n - 2) * cubes / std::pow(deviation, 3)));
}

}  // namespace

Json cloudwatch_data(const FleetState& fleet, std::size_t max_partitions) {
  Json data = Json::array();
  for (const WatchedTable& table : fleet.tables) {
    if (!table.metrics || !table.metrics->diagnosis.snapshot_id) continue;
    const TableMetrics& metrics = *table.metrics;
    const diagnosis::Diagnosis& diagnosis = metrics.diagnosis;
    const Json name = dimension("table_name", to_string(table.source.name.id));
    const DatumList list{data, Json::array({name})};
    for (const std::string_view key : {"added-data-files", "added-records", "changed-partition-count",
                                       "added-files-size", "added-position-deletes"})
      list.add("snapshot." + replace_all(key, "-", "_"),
               find_property(metrics.summary, key).and_then(parse_integer).value_or(0));
    // A summary's totals are often wrong, so these are counted.
    const diagnosis::Inventory& inventory = diagnosis.inventory;
    list.add("snapshot.total_records", inventory.data.records);
    list.add("snapshot.total_data_files", inventory.data.files);
    list.add("snapshot.total_delete_files", inventory.deletes.files());
    list.add("snapshot.total_files_size", inventory.data.bytes + inventory.deletes.bytes());
    if (metrics.file_records) list.add_spread("files", "record_count", *metrics.file_records);
    if (metrics.file_bytes) list.add_spread("files", "file_size", *metrics.file_bytes);
    add_partition_figures(list, diagnosis, "record_count", &table::Tally::records);
    add_partition_figures(list, diagnosis, "file_count", &table::Tally::files);
    for (const std::uint32_t partition : diagnosis.partitions.by_rows | std::views::take(max_partitions)) {
      const DatumList own{
          data, Json::array({name, dimension("partition_name", diagnosis.partition_name(partition))})};
      own.add("partitions.record_count", diagnosis.partition_table[partition].data.records);
      own.add("partitions.file_count", diagnosis.partition_table[partition].data.files);
    }
  }
  return data;
}

void publish_to_cloudwatch(const catalog::Access& access, const std::string& ns, const Json& data) {
  // With the longest dimensions, this many stay within a request's megabyte.
  constexpr std::size_t per_request = 400;
  constexpr io::AwsApi api{"CloudWatch", "cloudwatch", "GraniteServiceVersion20100801", "monitoring", "1.0"};
  const io::AwsService service =
      io::find_aws_service(api.name, access.properties, access.environment, access.events);
  for (const auto part : std::views::chunk(data.get_ref<const Json::array_t&>(), per_request))
    io::call_aws(service, api, "PutMetricData",
                 {{"Namespace", ns}, {"MetricData", Json::array_t(part.begin(), part.end())}});
}

}  // namespace icekeel::telemetry
