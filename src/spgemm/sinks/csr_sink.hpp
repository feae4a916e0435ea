// Collects a result that is allocated once, at its exact size. That is known only after the last window, so
// windows wait for it as long as they fit the budget: counted, or with their stages applied. The others are
// computed again once the result exists.
#pragma once

#include <cstdint>
#include <memory>

#include "spgemm/driver.hpp"

namespace rowmill::spgemm {

/// Runs all of the job's rows.
any_csr_arrays collect(driver& windows);

class csr_sink;

/// The same in two steps, for columns and values that someone else allocates. It borrows the driver.
class counted_rows {
 public:
  explicit counted_rows(driver& windows);
  counted_rows(const counted_rows&) = delete;
  counted_rows& operator=(const counted_rows&) = delete;
  ~counted_rows();

  [[nodiscard]] std::int64_t nnz() const;
  [[nodiscard]] const std::int64_t* offsets() const;

  /// Once.
  void write(const sparse::entry_writer& entries);

 private:
  driver& windows_;
  std::unique_ptr<csr_sink> sink_;
};

}  // namespace rowmill::spgemm
