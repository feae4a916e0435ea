// Launches the kernels of the symbolic phase, which find C's pattern.
#include <cub/device/device_scan.cuh>
#include <rowmill/core/buffer.hpp>

#include <algorithm>
#include <bit>

#include "spgemm/gpu/bitmap_count.cuh"
#include "spgemm/gpu/bitmap_index_count.cuh"
#include "spgemm/gpu/classify.cuh"
#include "spgemm/gpu/end_of_pass.cuh"
#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/pack_rows.cuh"
#include "spgemm/gpu/rehashed_columns.cuh"
#include "spgemm/gpu/row_index.cuh"
#include "spgemm/gpu/short_count.cuh"
#include "spgemm/gpu/sorted_count.cuh"

namespace rowmill::spgemm::gpu {

void count_short_rows(const cuda_executor& exec, const window_patterns& window, count_outputs out,
                      int* others) {
  launch_shape shape = thread_each(window.a.rows, tuning::short_count_threads);
  shape.blocks = short_count_blocks(shape.blocks, rowmill::gpu::limits_of(exec.device));
  constexpr int widest = tuning::merge_ways.back();
  const int ways = short_row_ways(window.a, rowmill::gpu::limits_of(exec.device));
  const auto kernel = window.is_halved() ? count_short_kernel<true, widest>
                      : ways > tuning::max_compared_ways
                          ? count_short_kernel<false, widest>
                          : count_short_kernel<false, tuning::max_compared_ways>;
  launch(exec, kernel, shape, window, ways, out, others);
}

void count_light_rows(const cuda_executor& exec, const window_patterns& window, const int* others, int count,
                      int threads, row_summary* summaries, count_outputs out) {
  launch_shape shape = thread_each(std::int64_t{count} * threads, tuning::small_team_threads);
  shape.blocks = short_count_blocks(shape.blocks, rowmill::gpu::limits_of(exec.device));
  shape.shared_bytes = shape.threads * counting_ints_per_thread * int{sizeof(int)};
  const auto kernel = threads == 4   ? count_light_kernel<4>
                      : threads == 8 ? count_light_kernel<8>
                                     : count_light_kernel<16>;
  launch(exec, kernel, shape, window, others, count, summaries, out);
}

void pack_rows(const cuda_executor& exec, const right_pattern& b, packed_rows packed, row_histogram* totals) {
  constexpr int rows_per_warp = tuning::packed_rows_per_warp;
  launch(exec, pack_rows_kernel,
         warp_each((b.rows + rows_per_warp - 1) / rows_per_warp, tuning::plain_threads / warp_size), b,
         packed, totals);
}

void classify_rows(const cuda_executor& exec, const window_patterns& window, const int* others, int count,
                   const hash_scratch& scratch, count_outputs out) {
  const int warps = (count + scratch.plan.rows_per_warp - 1) / scratch.plan.rows_per_warp;
  const auto kernel = scratch.plan.pack_b ? classify_kernel<true> : classify_kernel<false>;
  launch(exec, with_shared_percent(kernel, tuning::shared_percent), warp_each(warps, tuning::hash_warps),
         window, others, count, scratch, out);
}

void end_pass(const cuda_executor& exec, const rowmill::gpu::mail& totals, count_outputs out,
              std::int64_t rows, std::int64_t* offsets, const unordered_rows& listed) {
  const bool is_small = rows <= tuning::max_rows_scanned_at_once;
  const int scanners = offsets != nullptr && is_small ? static_cast<int>(rows / counts_per_block) + 1 : 0;
  launch_shape shape = thread_each(listed.count, tuning::order_threads);
  shape.blocks += 1 + scanners;
  launch(exec, end_pass_kernel, shape, totals.address(), out, static_cast<int>(rows), offsets, scanners,
         listed);
  if (offsets != nullptr && !is_small) scan_counts(exec, out.row_counts, rows, offsets);
}

void build_index(const cuda_executor& exec, const window_patterns& window, const long_row_scratch& scratch) {
  const auto cells = static_cast<int>(scratch.index.cells != nullptr ? index_cells(window.b) : 0);
  launch(exec, build_index_kernel, thread_each(cells + tuning::quantile_samples, tuning::quantile_samples),
         window, scratch.index, cells, scratch.quantiles);
}

void count_bitmap_rows(launch_group& group, const window_patterns& window, const long_row_scratch& scratch,
                       const bitmap_plan& plan, count_outputs out) {
  const int bytes = plan.tile_words * static_cast<int>(sizeof(unsigned));
  launch(group, plan.runs ? count_bitmap_kernel<true> : count_bitmap_kernel<false>,
         {plan.work.tasks, plan.warps * warp_size, bytes}, window, scratch, plan, out);
}

void count_sorted_rows(launch_group& group, const window_patterns& window, const long_row_scratch& scratch,
                       const sorted_plan& plan, count_outputs out) {
  launch(group, with_all_shared_memory(count_sorted_kernel, group.exec.device),
         {std::int64_t{plan.rows.rows} * plan.rows.pieces, plan.threads,
          plan.threads * counting_ints_per_thread * int{sizeof(int)}},
         window, scratch, plan.rows, out);
}

void scan_counts(const cuda_executor& exec, const int* row_counts, std::int64_t rows, std::int64_t* offsets) {
  std::size_t bytes = 0;
  const auto scan = [&](void* scratch) {
    rowmill::gpu::check(
        cub::DeviceScan::ExclusiveScan(scratch, bytes, row_counts, offsets, cuda::std::plus<>{},
                                       std::int64_t{0}, static_cast<int>(rows + 1), exec.stream),
        "sum the rows' lengths");
  };
  scan(nullptr);
  const buffer scratch{exec, static_cast<std::int64_t>(bytes), 1};
  scan(scratch.data());
}

double sample_segments(const cuda_executor& exec, const window_patterns& window) {
  const buffer totals{exec, 1, sizeof(window_size)};
  launch(exec, sample_flops_kernel, {1, tuning::sampled_entries}, window,
         static_cast<window_size*>(totals.data()));
  window_size sampled;
  copy_bytes(exec, &sampled, memory_kind::host, totals.data(), memory_kind::device, sizeof sampled);
  return static_cast<double>(sampled.products) / tuning::sampled_entries;
}

void count_by_bitmap_index(const cuda_executor& exec, const window_patterns& window,
                           const bitmap_index& b_index, int* row_counts, window_size* totals) {
  launch(exec, build_bitmap_index_kernel, thread_each(b_index.words * window.b.rows), window.b, b_index,
         totals);
  const int shift = std::min<int>(std::bit_width(b_index.words - 1U), word_shift + 1);
  const std::int64_t row_masks = window.a.nnz / window.a.rows << shift;
  const auto threads = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(
      std::clamp<std::int64_t>(std::max(row_masks / tuning::bitmap_index_masks_per_thread,
                                        rowmill::gpu::limits_of(exec.device).multiprocessors *
                                            tuning::resident_warps * warp_size / window.a.rows),
                               2 * warp_size, tuning::max_bitmap_index_count_threads))));
  launch(exec, count_by_bitmap_index_kernel, {window.a.rows, threads, b_index.words * int{sizeof(unsigned)}},
         window, b_index, shift, row_counts, totals);
}

void write_rehashed_columns(launch_group& group, const window_patterns& window, row_span rows,
                            const hash_scratch& scratch, const window_storage& c) {
  launch(group, scratch.plan.pack_b ? rehashed_columns_kernel<true> : rehashed_columns_kernel<false>,
         warp_each(rows.count, tuning::hash_warps), window, rows, scratch, c);
}

}  // namespace rowmill::spgemm::gpu
