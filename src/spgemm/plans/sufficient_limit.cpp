#include "spgemm/plans/sufficient_limit.hpp"

#include "spgemm/request.hpp"
#include "spgemm/row_blocks/block_cut.hpp"

namespace rowmill::spgemm {

std::size_t sufficient_limit(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                             const multiply_options& options, delivery wanted) {
  multiply_options unwatched = options;
  unwatched.progress = {};
  const request asked{exec, a, b, unwatched, {}, wanted == delivery::pattern ? goal::pattern : goal::result};
  return sufficient_limit_for(asked, wanted == delivery::in_blocks);
}

}  // namespace rowmill::spgemm
