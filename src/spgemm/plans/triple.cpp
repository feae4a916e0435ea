// The triple product: two products if A·P fits the workspace, and batches of R's rows if it does not.
#include <rowmill/sparse/triple.hpp>

#include <algorithm>
#include <utility>

#include "sparse/operand.hpp"
#include "spgemm/plans/counted_executor.hpp"
#include "spgemm/plans/sufficient_limit.hpp"
#include "spgemm/plans/triple_batches.hpp"
#include "spgemm/request.hpp"
#include "spgemm/validate.hpp"

namespace rowmill {
namespace spgemm {
namespace {

/// The first batch is sized so that its part of A·P takes about this share of the workspace.
constexpr double first_batch_share = 0.125;

class triple_call {
 public:
  triple_call(const any_executor& exec, const optional_csr_view& r, const any_csr_view& a,
              const any_csr_view& p, const multiply_options& options)
      : exec_{exec},
        limit_{std::min(options.memory_limit, most_addressed_bytes)},
        triple_{checked_triple(exec, r, a, p, options)},
        progress_{exec, options.progress} {
    if (a.value_type == type_id::none) {
      detail::fail(error_kind::invalid_type,
                   "the operands are graphs, with no values to multiply: convert them first");
    }
    // The second product's options are judged before the first one starts.
    validate(exec, triple_.r, triple_.inner_shape(0), triple_.outer, true);
    check_added_operands(exec, triple_.outer);
    progress_.report(0);
  }

  any_csr form(product_size* size) {
    triple_result result = limit_ != 0 ? within_limit() : without_limit();
    const any_csr_view c = result.matrix;
    if (size != nullptr)
      *size = {c.rows, c.cols, c.nnz, inner_.products + result.outer_products, bytes_of(c)};
    return std::move(result.matrix);
  }

  product_size stream(const block_receiver& receive) {
    if (!receive) detail::fail(error_kind::invalid_argument, "triple_product_in_blocks needs a receiver");
    const std::size_t needed = limit_ != 0 ? count_inner(delivery::in_blocks) : 0;
    if (needed <= limit_) {
      const std::size_t rest = limit_ - inner_.bytes;
      product_size size = multiply_in_blocks(exec_, triple_.r, form_inner(exec_, rest), receive,
                                             part_of_work(triple_.outer, rest, inner_share, 1));
      size.products += inner_.products;
      return size;
    }
    const auto outer = stream_batches(exec_, triple_, limit_, first_share(limit_), progress_, receive);
    if (!outer) fail_limit(limit_, "triple product", needed);
    any_csr_view c = triple_.inner_shape(outer->nnz);
    c.rows = triple_.outer.transpose_a ? triple_.r.cols : triple_.r.rows;
    c.column_type = sparse::column_type_for(c.cols, promote(c.column_type, triple_.r.column_type));
    return {c.rows, c.cols, c.nnz, inner_.products + outer->products, bytes_of(c)};
  }

 private:
  triple_result without_limit() {
    const std::size_t workspace =
        default_triple_workspace_bytes(bytes_of(triple_.r) + bytes_of(triple_.a) + bytes_of(triple_.p));
    if (const auto inner = if_it_fits([&] { return form_inner(counted_executor{exec_, workspace}, 0); })) {
      return form_outer(*inner, 0);
    }
    inner_ = estimate(exec_, triple_.a, triple_.p, triple_.inner);
    if (auto result = triple_in_batches(exec_, triple_, workspace, first_share(workspace), progress_))
      return std::move(*result);
    return form_outer(form_inner(exec_, 0), 0);
  }

  triple_result within_limit() {
    const std::size_t needed = count_inner(delivery::whole);
    if (needed <= limit_) {
      const std::size_t rest = limit_ - inner_.bytes;
      return form_outer(form_inner(exec_, rest), rest);
    }
    if (auto result = triple_in_batches(exec_, triple_, limit_, first_share(limit_), progress_))
      return std::move(*result);
    fail_limit(limit_, "triple product", needed);
  }

  /// Counts A·P within the limit, and returns a limit under which it can be held whole.
  std::size_t count_inner(delivery outer) {
    multiply_options counting = triple_.inner;
    counting.memory_limit = limit_;
    const auto counted = if_it_fits([&] { return estimate(exec_, triple_.a, triple_.p, counting); });
    const foreseen_operand product = triple_.foresee_inner(exec_, counted);
    const std::size_t for_inner =
        sufficient_limit(exec_, triple_.a, triple_.p, triple_.inner, delivery::whole);
    const std::size_t needed = product.most_of([&](const any_csr_view& inner) {
      return bytes_of(inner) +
             std::max(for_inner, sufficient_limit(exec_, triple_.r, inner, triple_.outer, outer));
    });
    if (!counted && needed > limit_) fail_limit(limit_, "triple product", needed);
    // If the limit was not at fault the machine was, and its own error says so.
    inner_ = counted ? *counted : estimate(exec_, triple_.a, triple_.p, counting);
    return needed;
  }

  any_csr form_inner(const any_executor& exec, std::size_t limit) {
    return multiply(exec, triple_.a, triple_.p, part_of_work(triple_.inner, limit, 0, inner_share), &inner_);
  }

  triple_result form_outer(const any_csr_view& inner, std::size_t limit) {
    product_size size;
    any_csr c = multiply(exec_, triple_.r, inner, part_of_work(triple_.outer, limit, inner_share, 1), &size);
    return {std::move(c), size.products};
  }

  /// Of R's rows, for the first batch.
  [[nodiscard]] double first_share(std::size_t workspace) const {
    return std::min(first_batch_share * static_cast<double>(workspace) / static_cast<double>(inner_.bytes),
                    1.0);
  }

  /// Reports pass through one reporter, so they never fall, even if A·P is begun twice.
  multiply_options part_of_work(multiply_options options, std::size_t limit, double from, double to) {
    options.memory_limit = limit;
    options.progress = progress_.part(from, to);
    return options;
  }

  const any_executor& exec_;
  std::size_t limit_;
  triple_operands triple_;
  progress_reporter progress_;
  product_size inner_;
};

any_csr triple(const any_executor& exec, const optional_csr_view& r, const any_csr_view& a,
               const any_csr_view& p, const multiply_options& options, product_size* size) {
  return dispatch_executor(exec, [&](const auto& /*with its device current*/) {
    return triple_call{exec, r, a, p, options}.form(size);
  });
}

product_size triple_in_blocks(const any_executor& exec, const optional_csr_view& r, const any_csr_view& a,
                              const any_csr_view& p, const block_receiver& receive,
                              const multiply_options& options) {
  return dispatch_executor(exec, [&](const auto& /*with its device current*/) {
    return triple_call{exec, r, a, p, options}.stream(receive);
  });
}

}  // namespace
}  // namespace spgemm

any_csr triple_product(const any_executor& exec, const any_csr_view& r, const any_csr_view& a,
                       const any_csr_view& p, const multiply_options& options, product_size* size) {
  return spgemm::triple(exec, r, a, p, options, size);
}

any_csr triple_product(const any_executor& exec, const any_csr_view& a, const any_csr_view& p,
                       const multiply_options& options, product_size* size) {
  return spgemm::triple(exec, std::nullopt, a, p, options, size);
}

product_size triple_product_in_blocks(const any_executor& exec, const any_csr_view& r, const any_csr_view& a,
                                      const any_csr_view& p, const block_receiver& receive,
                                      const multiply_options& options) {
  return spgemm::triple_in_blocks(exec, r, a, p, receive, options);
}

product_size triple_product_in_blocks(const any_executor& exec, const any_csr_view& a, const any_csr_view& p,
                                      const block_receiver& receive, const multiply_options& options) {
  return spgemm::triple_in_blocks(exec, std::nullopt, a, p, receive, options);
}

}  // namespace rowmill
