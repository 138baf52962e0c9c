#pragma once

// The tools that `advise` and `mcp` share.

#include <functional>
#include <optional>
#include <span>

#include "advisor/gate.h"
#include "advisor/outbound.h"
#include "base/json/json.h"
#include "diagnosis/diagnosis.h"
#include "engine/engine.h"
#include "maintain/step.h"

namespace icekeel::advisor {

/// What the model may do. Each mode allows everything that the earlier modes do.
enum class Mode : std::uint8_t { summarize, advise, remediate };

/// A tool's definition, as it is sent to a model.
struct ToolSpec {
  std::string name;
  std::string description;
  /// A JSON Schema.
  Json parameters;
  Mode mode = Mode::summarize;
};

/// The tools that a mode offers.
std::span<const ToolSpec> tools_of(Mode mode);

/// What the tools may reach and do.
struct ToolBackend {
  engine::Engine engine;
  /// The tools reach no table but these.
  std::function<std::vector<table::TableSource>()> tables;
  policy::AnalysisOptions options;
  /// An approved plan may be carried out, unless it is a dry run.
  bool allows_execution = false;
  /// Shows a plan to a person, and gives their answer. Empty if there is nobody to ask.
  std::function<bool(const plan::SavedPlan&)> ask;
};

/// The output of one tool call.
struct ToolResult {
  /// An object; for an error, with "error" and perhaps "next_step".
  Json output;
  bool is_error = false;
};

/// Runs the tool calls of a model or an MCP client.
class Toolbox {
 public:
  Toolbox(ToolBackend backend, ApprovalGate gate, Mode mode, bool redacts);

  /// Takes any name and any arguments, and never throws for them. The output is bounded, and redacted if
  /// asked.
  ToolResult call(const std::string& name, const Json& arguments);

  Mode mode() const { return mode_; }
  std::string mask(const std::string& text) { return redactor_ ? redactor_->mask_text(text) : text; }
  std::string unmask(const std::string& text) const { return redactor_ ? redactor_->unmask(text) : text; }
  /// The approval gate's events, for the user: an object for each proposal, refusal and execution.
  const Json& actions() const { return actions_; }
  /// The worst status of the plans that were carried out.
  maintain::StepStatus status() const { return status_; }
  /// The errors of failed steps since the last call. An error may quote a row, so only the user may see it.
  std::vector<table::TableFailure> take_failures() { return std::exchange(failures_, {}); }

 private:
  Json run(const std::string& name, const Json& arguments);
  Json list_tables(const Json& arguments);
  Json suggest_layout(const table::TableSource& table) const;
  Json propose(const table::TableSource& table);
  Json execute(const std::string& plan_id);
  Proposed admit(const std::string& plan_id);
  table::TableSource table_named(const std::string& name) const;
  Json error_json(const Error& error) const;
  diagnosis::Diagnosis diagnose_table(const table::TableSource& table) const;
  std::string approve_command(const std::string& plan_id) const;

  ToolBackend backend_;
  plan::PlanOrigin origin_;
  ApprovalGate gate_;
  Mode mode_;
  std::optional<Redactor> redactor_;
  Json actions_ = Json::array();
  maintain::StepStatus status_ = maintain::StepStatus::done;
  std::vector<table::TableFailure> failures_;
};

}  // namespace icekeel::advisor
