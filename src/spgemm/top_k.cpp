// The call `top_k`: one more receiver of a product's blocks.
#include <rowmill/parallel/range.hpp>
#include <rowmill/sparse/top_k.hpp>

#include <utility>

#include "core/byte_sizes.hpp"
#include "core/dispatch.hpp"
#include "core/memory_checks.hpp"
#include "spgemm/entry.hpp"
#include "spgemm/ranked_rows.hpp"
#include "spgemm/row_blocks/block_sinks.hpp"

namespace rowmill {

void spgemm::rank_rows(const cpu_executor& exec, const row_ranker& ranker) {
  parallel_for(range_policy{exec, ranker.bounds.rows}, ranker);
}

any_top_k_result spgemm::top_k_of(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                  std::int64_t k, const multiply_options& options,
                                  const call_context& context) {
  if (options.top_k.value_or(k) != k) {
    detail::fail(error_kind::invalid_argument, "k is ", k, ", but the option top_k is ", *options.top_k);
  }
  if (options.per != axis_kind::row) {
    detail::fail(error_kind::invalid_argument,
                 "the call top_k goes by row: for each column's best, pass the transposes of B and A");
  }
  multiply_options ranked = options;
  ranked.top_k = k;
  return dispatch_executor(exec, [&](const auto& held) {
    request asked{exec, a, b, ranked, {}, goal::result, context};
    const type_id type = asked.c.value_type;
    const std::int64_t count = detail::count_elements(extents<2>{asked.c.rows, k});
    auto arrays =
        allocate_together(exec, "the result", {{count, sizeof(std::int64_t)}, {count, size_of(type)}});
    any_top_k_result best{asked.c.rows, k, std::move(arrays[0]), std::move(arrays[1]), type};
    stream_blocks(asked, [&](std::int64_t first_row, const any_csr_view& block) {
      rank_rows(held, {sparse::bounds_of(block), sparse::columns_of(block), block.values, type, k,
                       static_cast<std::int64_t*>(best.indices.data()) + (first_row * k),
                       advanced(best.scores.data(), first_row * k, type)});
    });
    asked.progress.report(1);
    return best;
  });
}

any_top_k_result top_k(const any_executor& exec, const any_csr_view& a, const any_csr_view& b, std::int64_t k,
                       const multiply_options& options) {
  return spgemm::top_k_of(exec, a, b, k, options, {});
}

}  // namespace rowmill
