#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <optional>

#include "base/cancellation.h"
#include "rows/scan.h"

namespace icekeel::input {

/// A unit of work for `run_in_stages`.
template <typename Result>
struct Job {
  /// The memory that the job holds.
  std::size_t bytes = 0;
  std::function<Result()> run;
};

/// Takes jobs from `next` until there are none, runs them on any thread, and passes their results to
/// `consume` in order. The three stages overlap, one round at a time. So no thread blocks while it holds
/// work, and `consume` can use every thread that the other stages have finished with.
template <typename Result>
void run_in_stages(const Resources& resources, const std::function<std::optional<Job<Result>>()>& next,
                   const std::function<void(Result)>& consume) {
  const auto round_bytes =
      static_cast<std::size_t>(std::min(resources.memory_bytes / 32, 8 * mib * resources.workers.threads()));
  std::vector<Job<Result>> jobs;
  std::vector<Result> results;
  for (bool has_more = true; has_more || !jobs.empty() || !results.empty();) {
    std::vector<Job<Result>> later_jobs;
    std::vector<Result> later_results(jobs.size());
    const auto take_jobs = [&] {
      for (std::size_t bytes = 0; has_more && bytes <= round_bytes;) {
        auto job = next();
        has_more = job.has_value();
        if (job) bytes += later_jobs.emplace_back(*std::move(job)).bytes + (64 * kib);
      }
    };
    const auto work = [&](std::size_t i) {
      if (i > 0) {
        later_results[i - 1] = std::exchange(jobs[i - 1].run, {})();
      } else {
        for (Result& result : results) consume(std::move(result));
      }
      return true;
    };
    // `next` often waits for a store, so it has its own thread. Its exception is deferred, so that the first
    // error in the input is the one reported.
    auto taking = std::async(resources.workers.threads() > 1 ? std::launch::async : std::launch::deferred,
                             with_current_stop_token(take_jobs));
    resources.workers.map_in_order(jobs.size() + 1, work, [](std::size_t, bool) {});
    taking.get();
    jobs = std::move(later_jobs);
    results = std::move(later_results);
  }
}

}  // namespace icekeel::input
