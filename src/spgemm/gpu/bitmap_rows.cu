// Launches the numeric kernels that find a column's slot through a bitmap.
#include "spgemm/gpu/bitmap_fill.cuh"
#include "spgemm/gpu/bitmap_index_fill.cuh"
#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/launch.cuh"

namespace rowmill::spgemm::gpu {

void fill_bitmap_rows(launch_group& group, const window_patterns& window, const window_values& values,
                      const long_row_scratch& scratch, const bitmap_plan& plan, const tile_plan& tiles,
                      const window_storage& c) {
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    const auto kernel = tiles.is_relayed ? fill_bitmap_kernel<Semiring, relay_steps<Semiring>>
                                         : fill_bitmap_kernel<Semiring, block_steps<Semiring>>;
    launch(group, with_all_shared_memory(kernel, group.exec.device),
           {tiles.tasks, tiles.warps * warp_size, tiles.table_bytes + tiles.pool_bytes}, window, values,
           scratch, plan, tiles, c);
  });
}

void fill_by_bitmap_index(const cuda_executor& exec, const window_patterns& window,
                          const window_values& values, const bitmap_index& b_index, const window_storage& c) {
  dispatch_for(window, c, [&]<class Semiring>(Semiring) {
    const auto kernel = b_index.page_words == 1
                            ? fill_by_bitmap_index_kernel<Semiring, 1>
                            : fill_by_bitmap_index_kernel<Semiring, tuning::bitmap_index_page_words>;
    launch(exec, kernel,
           warp_each(window.a.rows * (b_index.words / b_index.page_words), tuning::bitmap_index_warps),
           window, values, b_index, c);
  });
}

}  // namespace rowmill::spgemm::gpu
