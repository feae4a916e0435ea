// The product and the triple product: whole, in blocks of rows, ranked, dense, or only their size.
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/top_k.hpp>
#include <rowmill/sparse/triple.hpp>

#include <algorithm>

#include "c/arguments.hpp"

using namespace rowmill;
using namespace rowmill::c;

namespace {

/// Calls `work(exec, given)`, which returns the product's size. `size` is judged first, so that no failure
/// comes after the work.
template <class Work>
void run_product(const rowmill_executor* executor, rowmill_product_size* size, Work work) {
  const any_executor& exec = executor_of(executor);
  if (size != nullptr) stated_size(size, "size");
  arguments given{exec};
  const product_size found = work(exec, given);
  if (size != nullptr) write_struct(size, "size", described(found));
}

rowmill_status form_product(const rowmill_executor* executor, const factors& matrices,
                            const rowmill_multiply_options* options, rowmill_matrix** c,
                            rowmill_product_size* size) {
  return guarded([&] {
    rowmill_matrix*& made = cleared(c, "the place for the result");
    run_product(executor, size, [&](const any_executor& exec, arguments& given) {
      product_size found;
      made = given.in_their_format(matrices, options, [&](const auto& views, const auto& requested) {
        const auto& [r, a, b] = views;
        return new rowmill_matrix{r                    ? triple_product(exec, *r, a, b, requested, &found)
                                  : matrices.is_triple ? triple_product(exec, a, b, requested, &found)
                                                       : multiply(exec, a, b, requested, &found)};
      });
      return found;
    });
  });
}

/// Calls the caller's receiver with `describe(block)`.
template <class Receive, class Describe>
auto receiver_of(Receive receive, void* context, Describe describe) {
  if (receive == nullptr) detail::fail(error_kind::invalid_argument, "the receiver is null");
  return [=](std::int64_t first_row, const auto& block) {
    const auto view = describe(block);
    if (receive(context, first_row, &view) == 0) {
      detail::fail(error_kind::cancelled, "the receiver stopped the product at row ", first_row);
    }
  };
}

rowmill_status stream_product(const rowmill_executor* executor, const factors& matrices,
                              const rowmill_multiply_options* options, rowmill_block_receiver receive,
                              void* context, rowmill_product_size* size) {
  return guarded([&] {
    run_product(executor, size, [&](const any_executor& exec, arguments& given) {
      const auto [r, a, b] = given.views<any_csr_view>(matrices);
      const multiply_options requested = given.options(options);
      // The receiver may copy a block into a struct of its own header's size, and hand that back to us.
      const block_receiver receiver = receiver_of(receive, context, [&](const any_csr_view& block) {
        rowmill_csr view = described(block);
        view.struct_size = std::min(view.struct_size, matrices.a->struct_size);
        return view;
      });
      if (r) return triple_product_in_blocks(exec, *r, a, b, receiver, requested);
      return matrices.is_triple ? triple_product_in_blocks(exec, a, b, receiver, requested)
                                : multiply_in_blocks(exec, a, b, receiver, requested);
    });
  });
}

/// A GPU ranks in its own memory, and the host gets copies.
void rank_for_host(const any_executor& exec, const factor_views<any_csr_view>& views,
                   const any_top_k_view& best, const multiply_options& options) {
  const std::int64_t places = detail::count_elements(extents<2>{best.rows, best.k});
  if (places > 0 && (best.indices == nullptr || best.scores == nullptr))
    detail::fail(error_kind::invalid_argument, "an array of the ranking is null");
  const buffer indices{exec, places, sizeof(std::int64_t)};
  const buffer scores{exec, places, size_of(best.score_type)};
  top_k(exec, views.a, views.b,
        {best.rows, best.k, static_cast<std::int64_t*>(indices.data()), scores.data(), best.score_type},
        options);
  copy_bytes(exec, best.indices, memory_kind::host, indices.data(), exec.memory(), indices.bytes());
  copy_bytes(exec, best.scores, memory_kind::host, scores.data(), exec.memory(), scores.bytes());
}

rowmill_dense dense_block_of(const any_dense_view& block) {
  return {.struct_size = sizeof(rowmill_dense),
          .rows = block.rows,
          .cols = block.cols,
          .values = const_cast<void*>(block.values),
          .row_stride = block.row_stride,
          .column_stride = block.column_stride,
          .value_type = static_cast<rowmill_type>(block.value_type),
          .memory = static_cast<rowmill_memory>(block.memory)};
}

}  // namespace

rowmill_status rowmill_multiply(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                                const rowmill_multiply_options* options, rowmill_matrix** c,
                                rowmill_product_size* size) {
  return form_product(executor, {a, b}, options, c, size);
}

rowmill_status rowmill_multiply_in_blocks(const rowmill_executor* executor, const rowmill_csr* a,
                                          const rowmill_csr* b, const rowmill_multiply_options* options,
                                          rowmill_block_receiver receive, void* context,
                                          rowmill_product_size* size) {
  return stream_product(executor, {a, b}, options, receive, context, size);
}

rowmill_status rowmill_triple_product(const rowmill_executor* executor, const rowmill_csr* r,
                                      const rowmill_csr* a, const rowmill_csr* p,
                                      const rowmill_multiply_options* options, rowmill_matrix** c,
                                      rowmill_product_size* size) {
  return form_product(executor, {a, p, true, r}, options, c, size);
}

rowmill_status rowmill_triple_product_in_blocks(const rowmill_executor* executor, const rowmill_csr* r,
                                                const rowmill_csr* a, const rowmill_csr* p,
                                                const rowmill_multiply_options* options,
                                                rowmill_block_receiver receive, void* context,
                                                rowmill_product_size* size) {
  return stream_product(executor, {a, p, true, r}, options, receive, context, size);
}

rowmill_status rowmill_estimate(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                                const rowmill_multiply_options* options, rowmill_product_size* size) {
  return guarded([&] {
    required(size, "size");
    run_product(executor, size, [&](const any_executor& exec, arguments& given) {
      return given.in_their_format({a, b}, options, [&](const auto& views, const auto& requested) {
        return estimate(exec, views.a, views.b, requested);
      });
    });
  });
}

rowmill_status rowmill_top_k(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                             const rowmill_multiply_options* options, const rowmill_ranking* best) {
  return guarded([&] {
    const any_executor& exec = executor_of(executor);
    const rowmill_ranking to = read_struct(best, "the ranking");
    const any_top_k_view arrays{to.rows, to.k, to.indices, to.scores, type_of(to.score_type)};
    arguments given{exec};
    const auto views = given.views<any_csr_view>({a, b});
    const multiply_options requested = given.options(options);
    if (memory_of(to.memory) == exec.memory()) return top_k(exec, views.a, views.b, arrays, requested);
    if (exec.cpu() != nullptr)
      detail::fail(error_kind::invalid_argument, "the ranking is on a GPU, but the executor is the CPU");
    rank_for_host(exec, views, arrays, requested);
  });
}

rowmill_status rowmill_multiply_dense(const rowmill_executor* executor, const rowmill_csr* a,
                                      const rowmill_csr* b, const rowmill_multiply_options* options,
                                      const rowmill_dense* c, rowmill_product_size* size) {
  return guarded([&] {
    run_product(executor, size, [&](const any_executor& exec, arguments& given) {
      const auto views = given.views<any_csr_view>({a, b});
      return multiply_dense(exec, views.a, views.b, dense_of(c, "the dense result"), given.options(options));
    });
  });
}

rowmill_status rowmill_multiply_dense_in_blocks(const rowmill_executor* executor, const rowmill_csr* a,
                                                const rowmill_csr* b, const rowmill_multiply_options* options,
                                                rowmill_dense_receiver receive, void* context,
                                                rowmill_product_size* size) {
  return guarded([&] {
    run_product(executor, size, [&](const any_executor& exec, arguments& given) {
      const auto views = given.views<any_csr_view>({a, b});
      return multiply_dense_in_blocks(exec, views.a, views.b, receiver_of(receive, context, dense_block_of),
                                      given.options(options));
    });
  });
}
