// Plans for distributed products: patterns travel once, and each run sends values alone.
#pragma once

#include <rowmill/mpi/distributed_csr.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/plan_values.hpp>

#include <cstddef>
#include <memory>
#include <optional>

namespace rowmill::mpi {

class distributed_plan;
class distributed_triple_plan;

/// What `rowmill::any_multiply_plan` is to one process, with options as `mpi::multiply` takes them. It holds
/// all the rows of B that the rank needs, within the memory limit. Move-only.
class any_multiply_plan {
 public:
  any_multiply_plan(const any_executor& exec, const any_distributed_view& a, const any_distributed_view& b,
                    type_id value_type, const multiply_options& options = {},
                    const std::optional<row_partition>& partition = {});
  any_multiply_plan(any_multiply_plan&&) noexcept;
  any_multiply_plan& operator=(any_multiply_plan&&) noexcept;
  ~any_multiply_plan();

  /// The whole result's size.
  [[nodiscard]] product_size size() const;

  /// All that this rank's plan holds of its executor's memory.
  [[nodiscard]] std::size_t bytes() const;

  /// Collective. A matrix with the result's pattern and zeros for values.
  [[nodiscard]] any_distributed_csr make_result() const;

  /// Collective. Takes the values of this rank's rows of A, B, the result and D, and allocates nothing.
  void run(any_values a, any_values b, any_mutable_values c, const run_options<any_values>& options = {});

 private:
  std::unique_ptr<distributed_plan> plan_;
};

/// The same, typed as its result is.
template <matrix_value Value, index_type Index = std::int64_t, class Space = host_memory>
class multiply_plan {
  using input = value_span<const Value>;
  using matrix = distributed_csr<Value, Index, Space>;

 public:
  multiply_plan(const any_executor& exec, const distributed_csr<Value, Index, Space>& a,
                const distributed_csr<Value, Index, Space>& b, const multiply_options& options = {},
                const std::optional<row_partition>& partition = {})
      : plan_{exec, a, b, type_id_of<Value>, options, partition} {}

  [[nodiscard]] product_size size() const { return plan_.size(); }
  [[nodiscard]] std::size_t bytes() const { return plan_.bytes(); }
  [[nodiscard]] matrix make_result() const { return matrix{plan_.make_result()}; }

  void run(input a, input b, value_span<Value> c, const run_options<input>& options = {}) {
    plan_.run(a.erased(), b.erased(), c.erased(), detail::erased(options));
  }

 private:
  any_multiply_plan plan_;
};

/// The same for `mpi::triple_product`. It also holds the rank's rows of A·P. A plan that was made without R
/// is for PᵀAP, and runs without R.
class any_triple_product_plan {
 public:
  any_triple_product_plan(const any_executor& exec, const any_distributed_view& r,
                          const any_distributed_view& a, const any_distributed_view& p, type_id value_type,
                          const multiply_options& options = {},
                          const std::optional<row_partition>& partition = {});
  any_triple_product_plan(const any_executor& exec, const any_distributed_view& a,
                          const any_distributed_view& p, type_id value_type,
                          const multiply_options& options = {},
                          const std::optional<row_partition>& partition = {});
  any_triple_product_plan(any_triple_product_plan&&) noexcept;
  any_triple_product_plan& operator=(any_triple_product_plan&&) noexcept;
  ~any_triple_product_plan();

  [[nodiscard]] product_size size() const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] any_distributed_csr make_result() const;

  void run(any_values r, any_values a, any_values p, any_mutable_values c,
           const run_options<any_values>& options = {});
  void run(any_values a, any_values p, any_mutable_values c, const run_options<any_values>& options = {});

 private:
  std::unique_ptr<distributed_triple_plan> plan_;
};

template <matrix_value Value, index_type Index = std::int64_t, class Space = host_memory>
class triple_product_plan {
  using input = value_span<const Value>;
  using matrix = distributed_csr<Value, Index, Space>;

 public:
  triple_product_plan(const any_executor& exec, const distributed_csr<Value, Index, Space>& r,
                      const distributed_csr<Value, Index, Space>& a,
                      const distributed_csr<Value, Index, Space>& p, const multiply_options& options = {},
                      const std::optional<row_partition>& partition = {})
      : plan_{exec, r, a, p, type_id_of<Value>, options, partition} {}
  triple_product_plan(const any_executor& exec, const distributed_csr<Value, Index, Space>& a,
                      const distributed_csr<Value, Index, Space>& p, const multiply_options& options = {},
                      const std::optional<row_partition>& partition = {})
      : plan_{exec, a, p, type_id_of<Value>, options, partition} {}

  [[nodiscard]] product_size size() const { return plan_.size(); }
  [[nodiscard]] std::size_t bytes() const { return plan_.bytes(); }
  [[nodiscard]] matrix make_result() const { return matrix{plan_.make_result()}; }

  void run(input r, input a, input p, value_span<Value> c, const run_options<input>& options = {}) {
    plan_.run(r.erased(), a.erased(), p.erased(), c.erased(), detail::erased(options));
  }
  void run(input a, input p, value_span<Value> c, const run_options<input>& options = {}) {
    plan_.run(a.erased(), p.erased(), c.erased(), detail::erased(options));
  }

 private:
  any_triple_product_plan plan_;
};

}  // namespace rowmill::mpi
