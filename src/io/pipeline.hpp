// Works through a file in pieces: they are taken in order, worked on in parallel, and delivered in order.
// Each thread holds one piece at a time, so memory is bounded, and a piece stays in one core's cache.
#pragma once

#include <functional>

namespace rowmill::io {

/// Each stage gets the number of the thread that holds the piece. Thread 0 is the caller's.
struct pipeline_stages {
  std::function<bool(int)> take;  ///< One at a time. Returns false when no piece is left.
  std::function<void(int)> work;
  std::function<void(int)> deliver;  ///< One at a time, in the order of taking.
};

/// Stages may throw. The error of the earliest piece stops the rest, and is thrown to the caller.
void run_pipeline(int threads, const pipeline_stages& stages);

/// Tells a progress callback, if there is one, and throws a `cancelled` error if it asks to stop.
void report_progress(const std::function<bool(double)>& progress, double share);

}  // namespace rowmill::io
