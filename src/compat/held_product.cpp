#include "compat/held_product.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <utility>

#include "compat/kernels.hpp"

namespace rowmill::compat {
namespace {

/// Whether the caller's C, whose indices may be wider, and as much again would still fit.
bool leaves_room(const any_executor& exec, std::size_t result_bytes) {
  const auto available = [](const auto& held) { return resource_of(held)->available(); };
  return result_bytes < smallest_checked_bytes || 2 * result_bytes <= dispatch_executor(exec, available);
}

bool are_one(const any_csr_view& a, const any_csr_view& b) {
  return a.offsets == b.offsets && a.columns == b.columns && a.values == b.values && a.rows == b.rows &&
         a.cols == b.cols;
}

/// A square is seldom smaller than its matrix. For others, the mean length of B's rows estimates the terms; a
/// copy that is small beside those costs little even if the result is smaller still.
bool likely_exceeds_operands(const any_csr_view& a, const any_csr_view& b) {
  constexpr double min_terms_per_operand_entry = 4;
  constexpr std::size_t negligible_bytes = std::size_t{128} << 20;  // A GPU copies it in 0.1 ms.
  const double terms = static_cast<double>(a.nnz) * static_cast<double>(b.nnz) / static_cast<double>(b.rows);
  return are_one(a, b) || bytes_of(a) + bytes_of(b) <= negligible_bytes ||
         terms >= min_terms_per_operand_entry * static_cast<double>(a.nnz + b.nnz);
}

}  // namespace

held_product::held_product(any_executor exec, const any_csr_view& a, const any_csr_view& b,
                           multiply_options options, bool may_fill)
    : exec_{std::move(exec)}, options_{std::move(options)} {
  product_size size;
  try {
    // `products` counts the terms of sorted operands as they lie.
    if (may_fill && a.known == structure::sorted && b.known == structure::sorted && !options_.transpose_a &&
        !options_.transpose_b && a.nnz > 0 && b.nnz > 0 && likely_exceeds_operands(a, b)) {
      copy_operands(a, b);
      nnz_ = counted_.emplace(count_product(exec_, a_.value(), held_b(), options_)).shape().nnz;
      return;
    }
    result_ = multiply(exec_, a, b, options_, &size);
    if (size.bytes > bytes_of(a) + bytes_of(b) && !leaves_room(exec_, size.bytes)) result_.reset();
  } catch (const error& failure) {
    if (failure.kind() != error_kind::out_of_memory) throw;
    a_.reset();
    b_.reset();
    size = estimate(exec_, a, b, options_);
  }
  nnz_ = size.nnz;
  products_ = size.products;
  if (result_) return;
  copy_operands(a, b);
  fence(exec_);  // A GPU's pool gives way to the caller's allocations only once its blocks are out of use.
}

void held_product::copy_operands(const any_csr_view& a, const any_csr_view& b) {
  a_ = copy_to(exec_, a);
  if (!are_one(a, b)) b_ = copy_to(exec_, b);
}

std::int64_t held_product::products() const {
  if (products_) return *products_;
  return with_kernels(exec_, [&](auto run) { return run.count_products(a_.value(), held_b()); });
}

bool held_product::fill(const output_csr& c) {
  if (!counted_) return false;
  std::exchange(counted_, std::nullopt).value().fill(c);
  return true;
}

void held_product::read(const block_receiver& receive) {
  if (result_) return receive(0, *result_);
  counted_.reset();
  multiply_in_blocks(exec_, a_.value(), held_b(), receive, options_);
}

}  // namespace rowmill::compat
