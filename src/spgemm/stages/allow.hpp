// Keeps the columns that a vector of flags allows.
#pragma once

#include <rowmill/core/macros.hpp>

#include <cstdint>

namespace rowmill::spgemm {

struct allow_stage {
  const std::uint8_t* flags = nullptr;
  bool is_transposed = false;  ///< The flags are for the rows.

  struct in_row {
    const std::uint8_t* flags;
    std::int64_t column_bits;  ///< 0 if the row's flag stands for all of its columns.

    template <class Value>
    ROWMILL_FUNCTION bool operator()(std::int64_t column, const Value& /*value*/) const {
      return flags[column & column_bits] != 0;
    }
  };

  template <class Value>
  [[nodiscard]] ROWMILL_FUNCTION in_row for_row(std::int64_t row) const {
    return is_transposed ? in_row{flags + row, 0} : in_row{flags, -1};
  }
};

}  // namespace rowmill::spgemm
