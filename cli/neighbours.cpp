#include "neighbours.hpp"

#include <rowmill/sparse/neighbours.hpp>
#include <rowmill/sparse/sort.hpp>

#include <vector>

namespace rowmill::cli {
namespace {

any_csr as_graph(const any_executor& exec, const any_top_k_result& best, std::int64_t points) {
  std::vector<std::int64_t> bounds(best.rows + 1);
  for (std::int64_t row = 0; row <= best.rows; ++row) bounds[row] = row * best.k;
  const buffer offsets{exec, best.rows + 1, sizeof(std::int64_t)};
  copy_bytes(exec, offsets.data(), exec.memory(), bounds.data(), memory_kind::host, offsets.bytes());
  return sort_rows(exec, any_csr_view{.rows = best.rows,
                                      .cols = points,
                                      .nnz = bounds.back(),
                                      .offsets = offsets.data(),
                                      .columns = best.indices.data(),
                                      .values = best.scores.data(),
                                      .column_type = type_id::int64,
                                      .value_type = best.score_type,
                                      .memory = exec.memory()});
}

any_executor home_of(const any_executor& exec) { return exec; }
any_executor home_of(const offload_executor& exec) { return exec.host; }

template <class Executor>
any_csr find_neighbours(const Executor& exec, const operands& all, const multiply_options& product,
                        product_size* size) {
  const search_arguments& wanted = all.given().search;
  const neighbour_options options{wanted.metric, product.transpose_a, !product.transpose_b,
                                  product.allow, product.repeats,     product.progress};
  const optional_csr_view queries =
      product.drop_diagonal ? optional_csr_view{} : optional_csr_view{all.factor(0)};
  const any_csr_view data = all.factor(1);
  any_csr graph = product.top_k
                      ? as_graph(home_of(exec), nearest(exec, queries, data, *product.top_k, options),
                                 options.transpose_data ? data.cols : data.rows)
                      : within(exec, queries, data, wanted.radius, options);
  const any_csr_view found = graph;
  *size = {.rows = found.rows, .cols = found.cols, .nnz = found.nnz, .bytes = bytes_of(found)};
  return graph;
}

}  // namespace

const product_calls neighbour_calls{
    .whole = find_neighbours, .in_blocks = nullptr, .estimate = nullptr, .offloaded_whole = find_neighbours};

}  // namespace rowmill::cli
