// Launches the kernels of the numeric phase, which compute C's values.
#include <algorithm>

#include "spgemm/gpu/copied_fill.cuh"
#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/short_fill.cuh"
#include "spgemm/gpu/strip_fill.cuh"
#include "spgemm/gpu/subwarp_fill.cuh"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::gpu {
namespace {

/// Every way costs registers and instructions.
template <class Semiring, std::size_t Choice = 0, int Ways = tuning::merge_ways[Choice]>
auto short_kernel_for(int ways) {
  if constexpr (Choice + 1 < tuning::merge_ways.size()) {
    if (ways > Ways) return short_kernel_for<Semiring, Choice + 1>(ways);
  }
  return &fill_short_kernel<Semiring, Ways>;
}

}  // namespace

void fill_strips(launch_group& group, const window_patterns& window, const window_values& values,
                 const strip_scratch& scratch, const strip_plan& plan, const window_storage& c) {
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    const int bytes = strip_warp_bytes<typename Semiring::value_type>(plan.entries);
    const int percent = plan.entries > tuning::narrow_strip_entries ? tuning::wide_strip_shared_percent
                                                                    : tuning::shared_percent;
    launch(group, with_shared_percent(fill_strips_kernel<Semiring>, percent),
           warp_each(plan.work.tasks, plan.warps, bytes), window, values, scratch, plan, c);
  });
}

void fill_subwarps(launch_group& group, const window_patterns& window, const window_values& values,
                   row_span rows, const hash_scratch& scratch, const window_storage& c) {
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    launch_shape shape =
        thread_each(std::int64_t{rows.count} * tuning::subwarp_lanes, tuning::subwarp_warps * warp_size);
    shape.shared_bytes =
        shape.threads / tuning::subwarp_lanes * sizeof(subwarp_storage<typename Semiring::value_type>);
    launch(group, with_shared_percent(fill_subwarps_kernel<Semiring>, tuning::shared_percent), shape, window,
           values, rows, scratch, c);
  });
}

void fill_copied_rows(launch_group& group, const window_patterns& window, const window_values& values,
                      const listed_row* list, const task_list& work, const window_storage& c) {
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    launch(group, fill_copied_kernel<Semiring>, warp_each(work.tasks, tuning::plain_threads / warp_size),
           window, values, list, work, c);
  });
}

void fill_short_rows(launch_group& group, const window_patterns& window, const window_values& values,
                     const row_histogram& found, const window_storage& c) {
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    using value = typename Semiring::value_type;
    const auto kernel = short_kernel_for<Semiring>(found.short_max_entries);
    const int stage = short_stage_entries(found, window.a.rows, sizeof(value));
    const std::int64_t warps = (window.a.rows + warp_size - 1) / warp_size;
    launch(group, with_shared_percent(kernel, tuning::short_fill_shared_percent),
           warp_each(warps, tuning::short_fill_warps, short_fill_warp_bytes<value>(stage)), window, values, c,
           stage, short_rows_ahead(rowmill::gpu::limits_of(group.exec.device)));
  });
}

}  // namespace rowmill::spgemm::gpu
