// Which products rowmill takes over from cuSPARSE, and what it keeps for each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "compat/preload/engine.hpp"

namespace rowmill::preload {

/// The arguments that all calls of a product have.
struct product_call {
  cusparseHandle_t handle;
  cusparseConstSpMatDescr_t a;
  cusparseConstSpMatDescr_t b;
  cusparseSpMatDescr_t c;
  cusparseSpGEMMDescr_t product;
};

/// What a call does with C.
enum class phase : std::uint8_t { sizes, counts, writes };

/// Makes one of rowmill's calls, with rowmill's handle and descriptors.
using our_call = std::function<cusparseStatus_t(const product_call&)>;

class taken_product {
 public:
  taken_product(lent_handle handle, std::size_t free_bytes);
  taken_product(const taken_product&) = delete;
  taken_product& operator=(const taken_product&) = delete;
  ~taken_product();

  /// Null if the descriptor's product is cuSPARSE's.
  static taken_product* behind(cusparseSpGEMMDescr_t product);
  static void forget(cusparseSpGEMMDescr_t product);

  /// Decides whose a new product is, and starts it if it is rowmill's. `beta` is null in the reuse calls.
  static bool try_to_start(const product_call& theirs, const void* beta, const our_call& start);

  /// Translates the program's handle and descriptors. After a call that counts, C has the product's `nnz`.
  cusparseStatus_t run(const product_call& theirs, phase kind, const our_call& call);

  [[nodiscard]] cusparseSpGEMMDescr_t descriptor() const { return product_; }

 private:
  lent_handle handle_;
  cusparseSpGEMMDescr_t product_ = nullptr;
  std::size_t free_bytes_;  ///< On the GPU, when it began.
  std::int64_t nnz_ = 0;
};

}  // namespace rowmill::preload
