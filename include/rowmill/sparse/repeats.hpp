// Entries that repeat a position: how they become one, and how a matrix remembers that they did.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <cstdint>

namespace rowmill {

/// How the values at one position become one, in stored order. An integer sum that does not fit is an
/// `overflow` error. New kinds are added at the end.
enum class repeats_kind {
  unspecified,  ///< As `sum`, but the matrix remembers it: see `summed_repeat`.
  sum,
  min,  ///< Not for complex values. A NaN wins; of equal values the first stays.
  max,  ///< Likewise.
};

/// The position, base 0, of an entry whose repeats were summed under `repeats_kind::unspecified`; false if
/// there is none. It passes to the matrices that are made from this one, until a call is told `sum`. A call
/// that is told `min` or `max` refuses such a matrix, since the separate values are gone.
struct summed_repeat {
  std::int64_t row = -1;
  std::int64_t column = -1;

  constexpr explicit operator bool() const noexcept { return row >= 0; }
  [[nodiscard]] constexpr summed_repeat transposed() const noexcept { return {column, row}; }
  bool operator==(const summed_repeat&) const = default;
};

}  // namespace rowmill
