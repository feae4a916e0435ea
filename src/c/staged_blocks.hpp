// What a plan holds to run on column-major blocks without allocating.
#pragma once

#include <rowmill/rowmill.h>

#include <rowmill/sparse/caller_arrays.hpp>

#include <cstddef>
#include <optional>

namespace rowmill::c {

/// The row-major copy that a run makes of an operand's bare values, if their blocks are column-major.
class staged_blocks {
 public:
  staged_blocks() = default;
  staged_blocks(const any_executor& exec, const rowmill_csr& matrix, type_id type) {
    if (matrix.column_major == 0 || matrix.block_height <= 1 || matrix.block_width <= 1) return;
    const result_shape transposed{0, 0, matrix.nnz, matrix.block_width, matrix.block_height, type};
    transposer_.emplace(exec, transposed, false);
    copy_ = {exec, transposed.values(), size_of(type)};
    like_ = {copy_.data(), transposed.values(), type, exec.memory()};
  }

  /// Values that are not the plan's are left for it to refuse. It would not see that those which are
  /// copied overlap the result's.
  [[nodiscard]] any_values row_major(any_values given, any_mutable_values c, const char* name) const {
    if (!transposer_ || given.data == nullptr || given.size != like_.size || given.type != like_.type ||
        given.memory != like_.memory) {
      return given;
    }
    detail::require_apart({.values = c}, {.nnz = c.size, .value_type = c.type},
                          {.nnz = given.size, .values = given.data, .value_type = given.type}, 1, name);
    transposer_->copy(given.data, copy_.data());
    return like_;
  }

  [[nodiscard]] std::size_t bytes() const { return copy_.bytes(); }

 private:
  std::optional<detail::block_transposer> transposer_;
  buffer copy_;
  any_values like_;
};

struct column_major_blocks {
  staged_blocks r{};
  staged_blocks a{};
  staged_blocks b{};
  staged_blocks d{};
  std::optional<detail::block_transposer> result{};

  [[nodiscard]] std::size_t bytes() const {
    return r.bytes() + a.bytes() + b.bytes() + d.bytes() + (result ? result->bytes() : 0);
  }
};

}  // namespace rowmill::c
