// An operand's values as a semiring's loops see them. Plus-pair reads none, and its arrays are null.
#pragma once

#include <cstdint>

#include "spgemm/cpu/prefetch.hpp"

namespace rowmill::spgemm::cpu {

template <class Semiring>
class operand_values {
 public:
  using value = typename Semiring::value_type;

  operand_values() = default;
  explicit operand_values(const void* array) : array_{static_cast<const value*>(array)} {}

  value operator[](std::int64_t position) const {
    return Semiring::reads_values ? array_[position] : value{};
  }

  operand_values operator+(std::int64_t count) const {
    return operand_values{Semiring::reads_values ? array_ + count : nullptr};
  }

  [[nodiscard]] const value* data() const { return array_; }

  /// If these are B's values, all that is to be fetched of its rows.
  [[nodiscard]] stored_rows with(const right_pattern& b) const {
    return {b.offsets, b.columns, array_, Semiring::reads_values ? sizeof(value) : 0};
  }

 private:
  const value* array_ = nullptr;
};

}  // namespace rowmill::spgemm::cpu
