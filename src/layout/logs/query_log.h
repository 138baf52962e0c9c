#pragma once

// Streams the queries out of logs of every kind. docs/maintenance/layout.md lists the kinds and their limits.

#include <span>

#include "base/json/fwd.h"
#include "catalog/open.h"
#include "layout/logs/logged_query.h"

namespace icekeel::layout {

/// Each source is a file, a folder, a glob, "-", or `athena:WORKGROUP`. Throws if a source does not exist or
/// cannot be reached, but never for what it holds.
void read_query_logs(const catalog::Access& access, std::span<const std::string> sources,
                     const LogSink& sink);

/// Tells the kind of log from how the text starts.
void read_log_text(const TextSource& source, const LogSink& sink);

// The readers of each kind.

/// Statements end at semicolons, or where a line starts another SELECT.
void read_sql_file(const TextSource& source, const LogSink& sink);
/// JSON objects, on lines of their own, indented, or in a list. Damage costs only the object that it is in.
void read_json_log(const TextSource& source, const LogSink& sink);
/// A record of Athena, Trino or Spark, or a scan report.
void read_record(const Json& record, const LogSink& sink);
void read_athena_history(const catalog::Access& access, const std::string& workgroup, const LogSink& sink);

/// The Iceberg scan that a node of a Spark plan describes, if it is one.
std::optional<std::string> spark_scan_sql(std::string_view node);
/// A scan report as it is posted to a REST catalog, and as `LoggingMetricsReporter` prints it.
std::string scan_report_sql(const Json& report);
std::optional<std::string> scan_report_sql(std::string_view line);

/// A dotted name, with each part quoted.
std::string quote_path(std::string_view dotted);

}  // namespace icekeel::layout
