#include "telemetry/tracing.h"

#include <opentelemetry/exporters/otlp/otlp_http_exporter_factory.h>
#include <opentelemetry/sdk/common/global_log_handler.h>
#include <opentelemetry/sdk/trace/batch_span_processor_factory.h>
#include <opentelemetry/sdk/trace/batch_span_processor_options.h>
#include <opentelemetry/sdk/trace/tracer_provider_factory.h>

#include "base/secrets.h"
#include "base/text.h"
#include "table/activity.h"

namespace icekeel::telemetry {
namespace {

namespace otel = opentelemetry;
using SpanPointer = otel::nostd::shared_ptr<otel::trace::Span>;

class Tracing {
 public:
  Tracing(bool is_named, const std::string& command) {
    namespace sdk = otel::sdk::trace;
    // Its messages would go to standard output, which is for results.
    otel::sdk::common::internal_log::GlobalLogHandler::SetLogLevel(
        otel::sdk::common::internal_log::LogLevel::None);
    otel::sdk::resource::ResourceAttributes attributes;
    if (!is_named) attributes.SetAttribute("service.name", "icekeel");
    provider_ = sdk::TracerProviderFactory::Create(
        sdk::BatchSpanProcessorFactory::Create(otel::exporter::otlp::OtlpHttpExporterFactory::Create(), {}),
        otel::sdk::resource::Resource::Create(attributes));
    tracer_ = provider_->GetTracer("icekeel");
    if (!command.empty()) root_ = tracer_->StartSpan("icekeel " + command);
  }
  ~Tracing() {
    if (root_) root_->End();
  }
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;

  table::ActivityEnd begin(const table::Activity& activity) const {
    thread_local SpanPointer current;
    otel::trace::StartSpanOptions options;
    if (current || root_) options.parent = (current ? current : root_)->GetContext();
    const SpanPointer span = tracer_->StartSpan(std::string(activity.kind), options);
    if (activity.table != nullptr)
      span->SetAttribute("icekeel.table", printable(without_secrets(activity.table->text)));
    return [span, outer = std::exchange(current, span)](std::string_view detail, std::string_view outcome) {
      if (!detail.empty()) span->SetAttribute("icekeel.action", std::string(detail));
      span->SetAttribute("icekeel.outcome", std::string(outcome));
      if (outcome == "failed" || outcome == "unknown") span->SetStatus(otel::trace::StatusCode::kError);
      span->End();
      current = outer;
    };
  }

 private:
  std::unique_ptr<otel::sdk::trace::TracerProvider> provider_;
  otel::nostd::shared_ptr<otel::trace::Tracer> tracer_;
  SpanPointer root_;
};

}  // namespace

std::shared_ptr<void> start_tracing(const Properties& environment, const std::string& command) {
  const auto variable = [&](std::string_view name) {
    return lowercase(find_property(environment, name).value_or(""));
  };
  if ((variable("OTEL_EXPORTER_OTLP_ENDPOINT") + variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")).empty() ||
      variable("OTEL_SDK_DISABLED") == "true" || variable("OTEL_TRACES_EXPORTER") == "none")
    return nullptr;
  const bool is_named = !variable("OTEL_SERVICE_NAME").empty() ||
                        variable("OTEL_RESOURCE_ATTRIBUTES").contains("service.name=");
  auto tracing = std::make_shared<Tracing>(is_named, command);
  table::observe_activities([weak = std::weak_ptr(tracing)](const table::Activity& activity) {
    const auto alive = weak.lock();
    return alive ? alive->begin(activity) : table::ActivityEnd();
  });
  return tracing;
}

}  // namespace icekeel::telemetry
