// Launches the kernels that sort a row's terms, in a warp or in a block.
#include <bit>

#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/scattered_fill.cuh"
#include "spgemm/gpu/sorted_fill.cuh"

namespace rowmill::spgemm::gpu {

void fill_sorted_rows(launch_group& group, const window_patterns& window, const window_values& values,
                      const long_row_scratch& scratch, const sorted_plan& plan, const window_storage& c) {
  const task_group& rows = plan.rows;
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    using value = typename Semiring::value_type;
    if (plan.warp_products == 0) {
      return launch(
          group, with_all_shared_memory(fill_sorted_kernel<Semiring>, group.exec.device),
          {std::int64_t{rows.rows} * rows.pieces, plan.threads, sorting_bytes(plan.threads, sizeof(value))},
          window, values, scratch, rows, c);
    }
    launch(group, with_shared_percent(fill_scattered_kernel<Semiring>, tuning::shared_percent),
           warp_each(rows.rows, tuning::small_team_threads / warp_size,
                     scattered_warp_bytes<value>(plan.warp_products)),
           window, values, {scratch.list + rows.first_listed, rows.rows},
           std::countr_zero(static_cast<unsigned>(plan.warp_products)), c);
  });
}

}  // namespace rowmill::spgemm::gpu
