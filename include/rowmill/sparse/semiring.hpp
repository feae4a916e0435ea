// What a product does in place of multiplying and adding.
#pragma once

namespace rowmill {

/// Each is named for its sum and its term. New ones are added at the end.
enum class semiring_kind {
  plus_times,
  min_plus,   ///< Not for complex values. A NaN term makes its entry NaN; of equal terms the first stays.
  max_times,  ///< Likewise.
  plus_pair,  ///< Counts an entry's terms, and reads no values.
  pattern,    ///< Finds the pattern alone.
};

}  // namespace rowmill
