#include "spgemm/plans/sufficient_limit.hpp"

#include <algorithm>

#include "sparse/scratch.hpp"
#include "spgemm/block_cut.hpp"
#include "spgemm/request.hpp"

namespace rowmill::spgemm {

std::size_t sufficient_limit(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                             const multiply_options& options, delivery wanted) {
  multiply_options unwatched = options;
  unwatched.progress = {};
  const request asked{exec, a, b, unwatched, {}, wanted == delivery::pattern ? goal::pattern : goal::result};
  const operands foreseen = asked.has_terms() ? foresee(exec, asked.a, asked.b, asked.options) : operands{};

  // Blocks need more than windows that are written in place, so their need serves for both.
  const block_cost cost = cost_of_blocks(asked, foreseen, wanted == delivery::in_blocks);
  std::size_t bytes = std::max(foreseen.peak_bytes,
                               foreseen.held_bytes + choose_block_cut(asked, foreseen, cost, 0).least_bytes);
  for (const optional_csr_view& matrix : {asked.options.add, asked.options.mask}) {
    if (!matrix || matrix->known == structure::sorted) continue;
    any_csr_view copy = *matrix;
    copy.offset_type = type_id::int64;
    bytes += bytes_of(copy) + sort_rows_scratch_bytes(exec, *matrix);
  }
  return bytes;
}

}  // namespace rowmill::spgemm
