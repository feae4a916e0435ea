// What all plans have in common.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <cstddef>
#include <memory>

namespace rowmill {
namespace spgemm {
class plan;
}
struct output_csr;
struct result_shape;

namespace detail {

class plan_base {
 public:
  /// The result's size.
  [[nodiscard]] product_size size() const;

  /// All that the plan holds of its executor's memory.
  [[nodiscard]] std::size_t bytes() const;

  /// For a result in the caller's arrays, of caller_arrays.hpp: their sizes, and their offsets and columns.
  [[nodiscard]] result_shape shape() const;
  void fill_pattern(const output_csr& c) const;

  /// Raises the first integer overflow of the runs since the last check, which a GPU's run on values alone
  /// cannot wait for. It waits only if the values are integers.
  void check();

 protected:
  explicit plan_base(std::unique_ptr<spgemm::plan> made);
  plan_base(plan_base&&) noexcept;
  plan_base& operator=(plan_base&&) noexcept;
  ~plan_base();

  [[nodiscard]] const spgemm::plan& plan() const { return *plan_; }

 private:
  std::unique_ptr<spgemm::plan> plan_;
};

}  // namespace detail
}  // namespace rowmill
