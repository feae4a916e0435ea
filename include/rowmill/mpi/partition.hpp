// Which rank holds which rows: each has one run of them, in the order of the ranks. Nothing here is
// collective.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace rowmill::mpi {

class row_partition {
 public:
  /// Each rank's first row, and then the number of rows. They start at 0 and never fall.
  explicit row_partition(std::vector<std::int64_t> starts);

  /// Runs whose lengths differ by one at most.
  static row_partition even(std::int64_t rows, int ranks);

  [[nodiscard]] std::span<const std::int64_t> starts() const noexcept { return *starts_; }
  [[nodiscard]] int ranks() const noexcept { return static_cast<int>(starts_->size()) - 1; }
  [[nodiscard]] std::int64_t rows() const noexcept { return starts_->back(); }

  [[nodiscard]] std::int64_t first_row(int rank) const;
  [[nodiscard]] std::int64_t rows_of(int rank) const;
  [[nodiscard]] int owner_of(std::int64_t row) const;

  bool operator==(const row_partition& other) const noexcept { return *starts_ == *other.starts_; }

 private:
  std::shared_ptr<const std::vector<std::int64_t>> starts_;
};

}  // namespace rowmill::mpi
