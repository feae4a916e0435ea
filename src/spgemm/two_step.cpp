#include "spgemm/two_step.hpp"

#include <algorithm>
#include <utility>

#include "spgemm/in_place.hpp"
#include "spgemm/sinks.hpp"

namespace rowmill::spgemm {
namespace {

/// Answers a request with a block that is someone else's to free.
template <class Space>
class lender final : public resource_in<Space> {
 public:
  explicit lender(void* data) : data_{data} {}
  void* allocate(std::size_t /*bytes*/, cuda_stream /*stream*/) override { return data_; }
  void deallocate(void* /*data*/, std::size_t /*bytes*/, cuda_stream /*stream*/) noexcept override {}

 private:
  void* data_;
};

/// The caller's array as a buffer, so that the sinks of `multiply` serve here too.
buffer borrowed(const any_executor& exec, void* data, std::int64_t count, type_id type) {
  return dispatch_executor(exec, [&]<class Executor>(Executor lending) {
    lending.memory = std::make_shared<lender<typename Executor::memory_space>>(data);
    return buffer{lending, count, size_of(type)};
  });
}

}  // namespace

two_step_product::two_step_product(any_executor exec, const any_csr_view& a, const any_csr_view& b,
                                   const multiply_options& options, const window_bounds& bounds)
    : exec_{std::move(exec)},
      options_{options.transpose_a, options.transpose_b, options.conjugate_a, options.conjugate_b},
      asked_{exec_, a, b, options_, bounds, goal::result},
      c_{asked_.empty_result()} {
  c_.offsets = asked_.allocate_offsets();
  if (asked_.has_terms()) {
    prepared_ = asked_.prepare_operands();
    count();
  } else {
    zero_bytes(exec_, c_.offsets.data(), c_.offsets.bytes());
  }
}

/// Scratch only buys speed: if memory runs out, it starts again with less.
void two_step_product::count() {
  const staging_cost staging{.entry_bytes = sizeof(std::int32_t) + size_of(c_.value_type)};
  for (std::size_t workspace = asked_.workspace_bytes(prepared_);;) {
    cut_ = choose_cut(exec_, prepared_, staging, workspace, asked_.bounds);
    try {
      if (cut_.in_panels) {
        sink_ = std::make_unique<gathering_sink>(exec_, c_, cut_);
      } else {
        sink_ = std::make_unique<in_place_sink>(exec_, c_);
      }
      counted_ = driver_.emplace(exec_, prepared_, cut_, asked_.progress).count(*sink_, 0);
      return;
    } catch (const error& failure) {
      if (failure.kind() != error_kind::out_of_memory || cut_.least_bytes >= workspace) throw;
      driver_.reset();
      sink_.reset();
      workspace = std::min(workspace, available_bytes(exec_)) / 2;
    }
  }
}

any_csr_view two_step_product::fill(void* columns, type_id column_type, void* values) {
  c_.nnz = counted_.nnz;
  c_.column_type = column_type;
  c_.columns = borrowed(exec_, columns, c_.nnz, column_type);
  c_.values = borrowed(exec_, values, c_.nnz, c_.value_type);
  if (driver_) driver_->fill(*sink_, workspace_for_filling(asked_, counted_));
  if (prepared_.labels.count > 0)
    with_kernels(exec_, [&](auto run) { run.label_columns(c_, prepared_.labels); });
  return c_.view(structure::sorted);
}

}  // namespace rowmill::spgemm
