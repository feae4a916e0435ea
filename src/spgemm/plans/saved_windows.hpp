// The windows of a product, kept with what the back end learnt of them. All are held at once, so cutting them
// finer would save nothing: each spans all columns, and as many rows as the back end takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "spgemm/backend.hpp"
#include "spgemm/cut.hpp"
#include "spgemm/selective.hpp"

namespace rowmill::spgemm {

class saved_windows {
 public:
  saved_windows() = default;

  /// Borrows the arrays of `whole`, a window that takes in everything, and cuts it to at most `most_rows`.
  saved_windows(const any_executor& exec, const window_patterns& whole, std::int64_t most_rows);

  /// The least scratch for all of them. It reads no array.
  [[nodiscard]] std::size_t least_scratch_bytes() const;

  /// Gives `c` the product's pattern, with int32 columns, and prepares to refill it. Returns the terms.
  /// Scratch may grow by `bytes_per_entry` for each entry, once they are counted.
  std::int64_t form_pattern(const any_executor& exec, any_csr_arrays& c, std::size_t scratch_bytes,
                            std::size_t bytes_per_entry);

  /// Prepares to sum onto the pattern that `c` has, which has int32 columns. Borrows them.
  void follow_pattern(const any_executor& exec, const any_csr_arrays& c, std::size_t scratch_bytes);

  /// Writes the sums. It allocates nothing and waits for nothing.
  void run(const window_values& values, void* sums) const;

 private:
  struct saved_window {
    window_storage storage{};  ///< Without values.
    std::int64_t first_entry = 0;
    std::unique_ptr<window_product> plain{};  ///< One of these two is set.
    std::unique_ptr<masked_product> masked{};
  };

  [[nodiscard]] std::int64_t count() const { return divide_up(whole_.a.rows, window_rows_); }
  [[nodiscard]] window_patterns window_from(const any_executor& exec, std::int64_t first_row) const;

  window_patterns whole_;
  std::int64_t window_rows_ = 1;
  std::size_t least_window_bytes_ = 0;
  std::vector<saved_window> saved_;
};

}  // namespace rowmill::spgemm
