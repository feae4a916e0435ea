// Takes the ranks over their rows of a product in rounds. In each, a rank fetches what one window of its rows
// needs of B and hands a local product to a sink. With no memory limit there is one round.
//
// Under a limit, half of the room is for a window's rows of B. The other half is for the rows that the rank
// serves, and then for the local product. Nobody knows what a window needs before asking, so a round that is
// too large for any rank is dropped before its entries move, and tried again with shorter windows.
//
// Under a score each rank gets all of B at the start, and its rows are one window.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "mpi/product_operands.hpp"
#include "spgemm/progress.hpp"

namespace rowmill::mpi {

/// Some of a rank's rows of the result, as a product of its own.
struct window {
  std::int64_t first_row = 0;  ///< Among the rank's rows.
  std::int64_t origin = 0;     ///< Among all rows.
  any_csr_view a;
  any_csr_view b;
  multiply_options options;

  /// A sink sets this once it cannot take the rows again. Until then, one that lacks memory gets fewer.
  bool is_committed = false;
};

class product_windows {
 public:
  /// Borrows its arguments. `reserved_bytes` of the limit are taken already. `what` is named in a refusal.
  product_windows(team& ranks, const any_executor& exec, const product_request& prob,
                  std::size_t reserved_bytes, const char* what);

  /// Visits this rank's rows from the top, or only serves the others. Progress rises to `share`.
  void sweep(const std::function<void(window&)>& sink, double share, bool only_serving = false);

  void report(double done) { progress_.report(done); }

 private:
  enum class outcome { done, dropped };

  [[nodiscard]] std::size_t sufficient_limit(std::size_t reserved_bytes) const;
  void replicate_b(std::size_t reserved_bytes);
  void take_all_rows(const std::function<void(window&)>& sink, double share);
  [[nodiscard]] std::size_t bytes_to_number(index_range rows) const;
  [[noreturn]] void refuse() const;

  outcome try_round(index_range rows, bool leads, const std::function<void(window&)>& sink, double from,
                    double to);
  bool fits_everywhere(const fetched_rows& fetched, index_range rows, bool leads);

  team& ranks_;
  const any_executor& exec_;
  const product_request& prob_;
  const char* what_;
  product_operands operands_;
  std::optional<any_csr> whole_b_;
  spgemm::progress_reporter progress_;
  double done_ = 0;

  // Under a limit.
  std::size_t sufficient_bytes_ = 0;
  std::size_t room_bytes_ = 0;
  std::int64_t next_rows_ = 0;  // The length of window to try.
};

}  // namespace rowmill::mpi
