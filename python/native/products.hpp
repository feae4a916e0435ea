// One call's operands and options, which Python fills in and then asks for a result, a size, blocks or a
// plan.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/core/interruption.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/narrow.hpp>
#include <rowmill/sparse/parts.hpp>
#include <rowmill/sparse/top_k.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "bindings.hpp"
#include "gil.hpp"
#include "matrices.hpp"
#include "options.hpp"

namespace rowmill::python {

/// A·B, or R·(A·P) where B is P.
struct product_call {
  any_executor exec;
  bool triple = false;
  optional_csr_view r{};
  any_csr_view a{};
  any_csr_view b{};
  multiply_options options{};
  nb::object progress{};
  std::vector<nb::object> borrowed{};                  ///< The matrices that the views are of.
  std::vector<std::shared_ptr<const void>> vectors{};  ///< Likewise.
  bool is_stopped = false;  ///< By another thread. The interpreter's lock guards it.

  std::optional<offload_executor> offload{};  ///< It computes, and `exec` is its host.
  std::optional<detail::product_part> part{};

  /// Calls `use` with the executor that computes.
  template <class Use>
  [[nodiscard]] auto computed(Use use) const {
    return offload ? use(*offload) : use(exec);
  }

  [[nodiscard]] detail::product_factors factors() const { return {a, b, triple, r}; }
};

/// A call at work, without the interpreter's lock. It tells `progress`, and raises what a signal's handler
/// raises.
class running_call {
 public:
  /// The call's, with a callback for progress if one is needed.
  multiply_options options_of(const product_call& call);

  released_gil gil;

 private:
  void look_for_signals();

  const product_call* call_ = nullptr;
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
  interruption_scope interruption_{[this] { look_for_signals(); }};
};

/// The elements of the dense result, row after row in the memory of `destination`, and its rows and columns.
nb::tuple form_dense(const product_call& call, const any_executor& destination, optional_name narrowed_to);

/// The two arrays of the ranking that `make` returns, in the memory of `destination`.
nb::tuple give_ranking(const product_call& call, const any_executor& destination,
                       detail::function_ref<any_top_k_result(running_call&)> make);

nb::tuple find_nearest(const product_call& call, const any_executor& destination, int metric,
                       bool among_themselves, std::int64_t k);
held_csr find_within(const product_call& call, int metric, bool among_themselves, double radius);

/// rows, cols, nnz, products, bytes, upper_bound
nb::tuple fields_of(const product_size& size);

}  // namespace rowmill::python
