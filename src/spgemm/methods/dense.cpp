// A dense result whose stages judge each element by itself is summed in its place, with no symbolic phase.
#include <algorithm>

#include "spgemm/method.hpp"
#include "spgemm/methods/dense_sums.hpp"

namespace rowmill::spgemm {
namespace {

class dense_product final : public window_product {
 public:
  explicit dense_product(window& part) : work_{part.work}, rows_{part.rows}, patterns_{part.patterns()} {
    if (work_.stages.score.in_float) sums_ = {work_.exec, rows_.size() * patterns_.b.cols, sizeof(double)};
  }

  window_size count(std::int64_t* /*offsets*/) override { return {window_size::uncounted, 0}; }
  void fill(const window_values& /*values*/, const window_storage& /*c*/) override {}

  bool fill_dense(const any_mutable_dense_view& result) override {
    const epilogue& stages = work_.stages;
    // α could turn an element with no terms into −0 or NaN, and a score into anything.
    dense_rows rows{rows_.first, result, result,
                    is_real(work_.sum_type) && stages.active.has_any(mapping_filters)};
    if (sums_.data() != nullptr)
      rows.sums = {result.rows, result.cols, sums_.data(), result.cols, 1, type_id::float64, result.memory};
    const double elements = static_cast<double>(result.rows) * static_cast<double>(result.cols);
    const dense_window summed{patterns_,
                              work_.values(),
                              rows.sums,
                              stages.band.triangle,
                              stages.band.origin + rows_.first,
                              rows.is_marked,
                              work_.profile().products_in(rows_) / elements};
    dispatch_executor(work_.exec, [&](const auto& held) { sum_densely(held, summed); });
    if (!stages.active.within(stage::band) || stages.band.drop_diagonal)
      with_kernels<stage_kernels>(work_.exec, [&](auto run) { run.finish_dense(rows, stages); });
    return true;
  }

 private:
  job& work_;
  index_range rows_;
  window_patterns patterns_;
  buffer sums_;
};

}  // namespace

bool sums_densely(const problem& prob, const operands& prepared, stage_set stages) {
  stage_set works_with{stage::allow,     stage::band,       stage::score,   stage::weights,
                       stage::threshold, stage::drop_zeros, stage::unshared};
  works_with.set(stage::scale, !is_complex(prob.c.csr.value_type));
  works_with.set(stage::mask, prob.options.complement_mask);
  const semiring_kind semiring = prob.options.semiring;
  return stages.within(works_with) && prepared.b.labels.count == 0 &&
         (semiring == semiring_kind::plus_times || semiring == semiring_kind::plus_pair);
}

std::optional<method> offer_dense(job& work) {
  // A window's rows and tasks are counted in 32 bits, and a window with no terms must not take long either.
  constexpr std::int64_t max_window_elements = std::int64_t{1} << 28;
  if (!work.result.is_dense || !sums_densely(work.prob, work.prepared, work.stages.active))
    return std::nullopt;
  const std::int64_t cols = work.prepared.b.csr.cols;
  return method{work.stages.active,
                {work.stages.score.in_float ? cols * sizeof(double) : 0, 0, 0},
                false,
                [cols](window& part) {
                  part.rows.end = part.rows.first +
                                  std::min(part.rows.size(), detail::divide_up(max_window_elements, cols));
                  return std::make_unique<dense_product>(part);
                }};
}

}  // namespace rowmill::spgemm
