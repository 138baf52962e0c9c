#pragma once

#include "table/views/view.h"

namespace icekeel {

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

}  // namespace icekeel
