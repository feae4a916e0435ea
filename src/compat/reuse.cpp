// cusparseSpGEMMreuse's calls, which make a plan, hand out its pattern, and run it.
#include <utility>

#include "compat/calls.hpp"
#include "compat/kernels.hpp"
#include "compat/results.hpp"

namespace rowmill::compat {
namespace {

void make_plan(const call& made) {
  made.product.stage = started{.for_reuse = true};  // Frees an earlier plan, and stands if this one fails.
  made.product.prob = made.prob;
  const splice order = made.enter();
  const stream_context& work = *made.product.stream_context;
  const statement& prob = made.prob;
  const operands given{work, prob.a, prob.b, prob.c.base, reading::pattern};
  any_multiply_plan plan{work.exec(), given.a(), given.b(), type_of(prob.c.value_type), prob.options()};
  announce_entries(made.c, plan.size().nnz);
  made.product.stage = planned{std::move(plan), given.a().nnz, given.b().nnz};
}

void copy_pattern(const call& made, planned& kept) {
  const splice order = made.enter();
  const stream_context& work = *made.product.stream_context;
  require_pattern_room(work, made.c, kept.plan.size().nnz);
  write_pattern(work.exec(), {kept.plan.make_result()}, made.c);
  kept.pattern_written = true;
}

void run_plan(const call& made, planned& kept, const void* alpha, const void* beta) {
  const splice order = made.enter();
  const stream_context& work = *made.product.stream_context;
  const any_executor& exec = work.exec();
  const descriptor& c = made.c;
  const type_id type = type_of(c.value_type);
  const std::int64_t nnz = kept.plan.size().nnz;
  require_value_room(work, c, nnz);
  const auto operand = [&](const descriptor& given, std::int64_t entries, const char* what) {
    if (given.nnz < entries) {
      detail::fail(error_kind::invalid_argument, what, " were ", entries, ", and are now ", given.nnz);
    }
    if (entries > 0) work.require_reachable(given.values, what);
    return any_values{given.values, entries, type, exec.memory()};
  };
  const any_values a = operand(made.prob.a, kept.a_entries, "A's values");
  const any_values b = operand(made.prob.b, kept.b_entries, "B's values");
  if (made.handle.pointer_mode == CUSPARSE_POINTER_MODE_DEVICE && work.is_captured()) {
    work.require_reachable(alpha, "alpha");
    work.require_reachable(beta, "beta");
    const buffer sums{exec, nnz, size_of(type)};
    kept.plan.run(a, b, any_mutable_values{sums.data(), nnz, type, exec.memory()});
    return with_kernels(
        exec, [&](auto run) { run.combine_by_pointers(alpha, sums.data(), beta, c.values, type, nnz); });
  }
  const sparse::factor scale = made.read_factor(alpha, "alpha");
  const sparse::factor weight = made.read_factor(beta, "beta");

  const buffer sums{exec, weight.is_zero ? 0 : nnz, size_of(type)};
  void* const values = weight.is_zero ? c.values : sums.data();
  kept.plan.run(a, b, any_mutable_values{values, nnz, type, exec.memory()});
  write_values(exec, scale, {{.nnz = nnz, .values = values}}, weight, c);
}

}  // namespace
}  // namespace rowmill::compat

using namespace rowmill;
using namespace rowmill::compat;

cusparseStatus_t cusparseSpGEMMreuse_workEstimation(cusparseHandle_t handle, cusparseOperation_t op_a,
                                                    cusparseOperation_t op_b, cusparseConstSpMatDescr_t a,
                                                    cusparseConstSpMatDescr_t b, cusparseSpMatDescr_t c,
                                                    cusparseSpGEMMAlg_t algorithm,
                                                    cusparseSpGEMMDescr_t product, size_t* buffer_size,
                                                    void* buffer) {
  return answer([&] {
    const call made{handle, op_a, op_b, a, b, c, algorithm, product};
    if (has_buffer(buffer_size, buffer)) made.start(true);
  });
}

cusparseStatus_t cusparseSpGEMMreuse_nnz(cusparseHandle_t handle, cusparseOperation_t op_a,
                                         cusparseOperation_t op_b, cusparseConstSpMatDescr_t a,
                                         cusparseConstSpMatDescr_t b, cusparseSpMatDescr_t c,
                                         cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                         size_t* buffer_size_2, void* buffer_2, size_t* buffer_size_3,
                                         void* buffer_3, size_t* buffer_size_4, void* buffer_4) {
  return answer([&] {
    const call made{handle, op_a, op_b, a, b, c, algorithm, product};
    const auto* begun = std::get_if<started>(&product->stage);
    made.require_after(
        (begun != nullptr && begun->for_reuse) || std::holds_alternative<planned>(product->stage),
        "cusparseSpGEMMreuse_workEstimation");
    const bool works = has_buffer(buffer_size_2, buffer_2);
    if (has_buffer(buffer_size_3, buffer_3) != works || has_buffer(buffer_size_4, buffer_4) != works) {
      detail::fail(error_kind::invalid_argument, "give all three buffers, or none");
    }
    if (works) make_plan(made);
  });
}

cusparseStatus_t cusparseSpGEMMreuse_copy(cusparseHandle_t handle, cusparseOperation_t op_a,
                                          cusparseOperation_t op_b, cusparseConstSpMatDescr_t a,
                                          cusparseConstSpMatDescr_t b, cusparseSpMatDescr_t c,
                                          cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                          size_t* buffer_size, void* buffer) {
  return answer([&] {
    const call made{handle, op_a, op_b, a, b, c, algorithm, product};
    auto* kept = std::get_if<planned>(&product->stage);
    made.require_after(kept != nullptr, "cusparseSpGEMMreuse_nnz");
    if (has_buffer(buffer_size, buffer)) copy_pattern(made, *kept);
  });
}

cusparseStatus_t cusparseSpGEMMreuse_compute(cusparseHandle_t handle, cusparseOperation_t op_a,
                                             cusparseOperation_t op_b, const void* alpha,
                                             cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b,
                                             const void* beta, cusparseSpMatDescr_t c,
                                             cudaDataType compute_type, cusparseSpGEMMAlg_t algorithm,
                                             cusparseSpGEMMDescr_t product) {
  return answer([&] {
    const call made{handle, op_a, op_b, alpha, a, b, beta, c, compute_type, algorithm, product};
    auto* kept = std::get_if<planned>(&product->stage);
    made.require_after(kept != nullptr && kept->pattern_written, "cusparseSpGEMMreuse_copy");
    run_plan(made, *kept, alpha, beta);
  });
}
