// The device of a product whose matrices lie on the host: its memory, and the copies that go there.
#pragma once

#include <rowmill/sparse/offload.hpp>

#include <cstddef>
#include <memory>
#include <vector>

#include "core/transfers.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill::spgemm {

/// The device's executor, held to the limit.
class capped_device {
 public:
  explicit capped_device(const offload_executor& on);

  [[nodiscard]] const any_executor& exec() const { return exec_; }

  /// The bytes that may still be taken.
  [[nodiscard]] double room() const;

  /// Whether the device has refused memory since the last question. If not, it was something else that ran
  /// out: the host, or the option `memory_limit`.
  bool has_run_out();

  /// `run_transfers` on the host's threads.
  void move(
      std::span<const transfer> uploads, std::span<const transfer> downloads,
      detail::function_ref<void()> meanwhile = [] {}) const;

  struct meter;

 private:
  std::shared_ptr<meter> meter_;
  any_executor exec_;
  int threads_;
};

/// Copies of arrays of the host. Each has its place on the device once it is added, and is complete when the
/// `uploads` have been made and `unpack` has run.
class shipment {
 public:
  explicit shipment(const any_executor& device) : device_{&device} {}

  /// An array that is added twice travels once.
  const void* add(const void* elements, index_range range, type_id type);

  /// Some rows, as a matrix of their own.
  any_csr_view add(const any_csr_view& matrix, index_range rows);
  any_csr_view add(const any_csr_view& matrix) { return add(matrix, {0, matrix.rows}); }

  /// It keeps the matrix until then.
  any_csr_view add_own(any_csr_arrays matrix, structure known);

  optional_vector_view add(const optional_vector_view& vector, index_range range);

  void unpack();

  [[nodiscard]] const std::vector<transfer>& uploads() const { return uploads_; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  /// Offsets that do not count from 0 yet.
  struct shifted_offsets {
    void* offsets;
    type_id type;
    std::int64_t count;
    std::int64_t first;
  };

  const any_executor* device_;
  std::vector<buffer> arrays_;
  std::vector<transfer> uploads_;
  std::vector<shifted_offsets> shifted_;
  std::vector<any_csr_arrays> sources_;
};

}  // namespace rowmill::spgemm
