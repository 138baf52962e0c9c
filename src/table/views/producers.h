#pragma once

#include "format/manifest/manifest_entry.h"
#include "table/views/view.h"

namespace icekeel::table {

// From the metadata file alone.
void produce_schema(const ViewRequest& request, const RowSink& sink);
void produce_properties(const ViewRequest& request, const RowSink& sink);
void produce_snapshots(const ViewRequest& request, const RowSink& sink);
void produce_history(const ViewRequest& request, const RowSink& sink);
void produce_refs(const ViewRequest& request, const RowSink& sink);
void produce_metadata_log(const ViewRequest& request, const RowSink& sink);

// From manifest lists and manifests.
void produce_manifests(const ViewRequest& request, const RowSink& sink);
void produce_files(const ViewRequest& request, const RowSink& sink);
void produce_entries(const ViewRequest& request, const RowSink& sink);
void produce_all_files(const ViewRequest& request, const RowSink& sink);
void produce_partitions(const ViewRequest& request, const RowSink& sink);
/// The rows of `produce_entries` for those entries of one manifest that `wants` takes.
void produce_entries_of(const ViewRequest& request, const ManifestFile& manifest,
                        const std::function<bool(const ManifestEntry&)>& wants, const RowSink& sink);
/// A row for each primitive column, over the live data files. Deleted rows still count.
void produce_column_statistics(const ViewRequest& request, const RowSink& sink);

}  // namespace icekeel::table
