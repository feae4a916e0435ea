// Launches the kernel that sorts a row's terms in a few lanes.
#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/light_fill.cuh"

namespace rowmill::spgemm::gpu {

void fill_light_rows(launch_group& group, const window_patterns& window, const window_values& values,
                     row_span rows, int threads, const window_storage& c) {
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    const auto kernel = threads == 4   ? fill_light_kernel<Semiring, 4>
                        : threads == 8 ? fill_light_kernel<Semiring, 8>
                                       : fill_light_kernel<Semiring, 16>;
    launch(group, kernel, thread_each(std::int64_t{rows.count} * threads, tuning::small_team_threads), window,
           values, rows, c);
  });
}

}  // namespace rowmill::spgemm::gpu
