// The GPU's kernels for batches and for the fast path of lines, in one file so that their headers are
// compiled once.
#include "batched/gpu/gemm.cuh"
#include "batched/gpu/lines.cuh"
#include "batched/gpu/register_factor.cuh"
#include "batched/gpu/row_factor.cuh"
#include "batched/gpu/thomas.cuh"
#include "batched/portable_kernels.hpp"

namespace rowmill::batched {

template struct portable_kernels<cuda_executor>;

void multiply_batch(const cuda_executor& exec, const gemm_problem& problem) {
  dispatch_floating(problem.c.value_type, [&]<class Value>(std::type_identity<Value>) {
    const gpu::gemm_task<Value> task{typed_batch<const Value>{problem.a, problem.conjugate_a},
                                     typed_batch<const Value>{problem.b, problem.conjugate_b},
                                     typed_batch<Value>{problem.c}, value_of<Value>(problem.alpha),
                                     value_of<Value>(problem.beta)};
    const std::int64_t count = problem.c.count;
    // The matrices that fill no whole run get a launch of their own, so no block tests for the end.
    for (std::int64_t first = 0; first < count;) {
      const auto shape = gpu::shape_gemm(problem, count - first, rowmill::gpu::limits_of(exec.device));
      if (!shape) {
        return parallel_for("batched GEMM",
                            md_range_policy{exec, {first, 0, 0}, {count, task.c.rows, task.c.cols}}, task);
      }
      const std::int64_t blocks = std::min((count - first) / shape->run, detail::max_blocks);
      gpu::launch(exec, "batched GEMM", blocks, shape->threads, shape->shared_bytes,
                  gpu::staged_kernel<Value>(shape->tile), *shape, task, first);
      first += blocks * shape->run;
    }
  });
}

void factor_lines(const cuda_executor& exec, const line_layout& layout, const line_blocks& blocks,
                  void* factors, const line_doubts& doubts) {
  dispatch_floating(blocks.diagonal.value_type, [&]<class Scalar>(std::type_identity<Scalar>) {
    const auto size = static_cast<int>(layout.block_size);
    auto kernel = size == 1 ? gpu::factor_kernel<Scalar>{&gpu::factor_scalar_packs<Scalar>, 1}
                  : size <= gpu::largest_fixed_size ? gpu::small_pack_kernel<Scalar>(size)
                                                    : gpu::row_pack_kernel<Scalar>(size);
    if (kernel.function == nullptr)
      kernel = {&gpu::factor_packs<Scalar>, layout.block_size * gpu::work_pitch(size)};
    gpu::launch_warps<Scalar>(exec, "factor lines", layout.packs(), layout.width * kernel.line_values,
                              kernel.function, factor_task<Scalar>{layout, blocks, factors, doubts});
  });
}

bool solve_scalar_lines(const cuda_executor& exec, const line_layout& layout, const line_blocks& blocks,
                        const line_update& update) {
  return dispatch_floating(update.y.value_type, [&]<class Scalar>(std::type_identity<Scalar>) {
    using given = typed_batch<const Scalar>;
    using row = gpu::eliminated_row<Scalar>;
    const buffer rows{exec, layout.steps * layout.width, sizeof(row)};
    const array<int, 0, device_memory> any_doubt{exec};
    gpu::launch_thomas<Scalar>(
        exec, {layout.lines,
               layout.longest,
               {given{blocks.lower}, given{blocks.diagonal}, given{blocks.upper}, given{update.r}},
               typed_batch<Scalar>{update.y},
               static_cast<row*>(rows.data()),
               any_doubt.data()});
    int doubted = 0;
    copy_bytes(exec, &doubted, memory_kind::host, any_doubt.data(), memory_kind::device, sizeof doubted);
    return doubted == 0;
  });
}

void substitute_lines(const cuda_executor& exec, const line_layout& layout, const void* factors,
                      const line_update& update) {
  dispatch_floating(update.y.value_type, [&]<class Scalar>(std::type_identity<Scalar>) {
    const auto kernel = gpu::dispatch_walker<Scalar>(
        layout.block_size,
        []<class Walker>(std::type_identity<Walker>) { return gpu::substitute_packs<Walker, Scalar>; });
    const std::int64_t span = layout.width * layout.block_size;
    const buffer forward{exec, update.y.cols * layout.steps * span, sizeof(Scalar)};
    const int steps_ahead =
        gpu::steps_to_prefetch(2 * layout.packs() * span * layout.block_size * std::int64_t{sizeof(Scalar)},
                               rowmill::gpu::limits_of(exec.device));
    gpu::launch_warps<Scalar>(exec, "solve lines", layout.packs() * update.y.cols, work_vectors * span,
                              kernel, substitute_task<Scalar>{layout, factors, update},
                              static_cast<Scalar*>(forward.data()), steps_ahead);
  });
}

}  // namespace rowmill::batched
