// Owned, untyped memory: what arrays and matrices are made of.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/core/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace rowmill {

/// Returns a block to its resource, on the stream that allocated it. That stream must still exist.
class memory_deleter {
 public:
  memory_deleter() = default;
  void operator()(void* data) const noexcept;

 private:
  friend class buffer;

  std::shared_ptr<memory_resource> resource_;
  std::size_t bytes_ = 0;
  cuda_stream stream_ = nullptr;
  int device_ = -1;  // -1 on the host.
};

class buffer {
 public:
  buffer() = default;

  /// Allocates `count` uninitialised elements from the executor's resource. No elements give a null `data()`.
  buffer(const any_executor& exec, std::int64_t count, std::size_t element_bytes);

  [[nodiscard]] void* data() const noexcept { return block_.get(); }
  [[nodiscard]] std::size_t bytes() const noexcept { return block_ ? block_.get_deleter().bytes_ : 0; }

  /// Hands the memory over, with the deleter that frees it.
  [[nodiscard]] std::unique_ptr<void, memory_deleter> release() && noexcept { return std::move(block_); }

 private:
  std::unique_ptr<void, memory_deleter> block_;
};

/// Copies between any two places that the executor reaches: a GPU's reaches the host too. When it returns, a
/// source on the host may be changed and a destination on the host may be read.
void copy_bytes(const any_executor& exec, void* to, memory_kind to_memory, const void* from,
                memory_kind from_memory, std::size_t bytes);

/// Sets bytes in the executor's memory to zero.
void zero_bytes(const any_executor& exec, void* data, std::size_t bytes);

}  // namespace rowmill
