// Once a product is rowmill's there is no way back, since the program has allocated only the buffers that
// rowmill asked for. So whatever rowmill might refuse later, and cuSPARSE would not, is settled here.
#include "compat/preload/takeover.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "compat/preload/address_map.hpp"
#include "compat/preload/real_library.hpp"
#include "compat/preload/stand_ins.hpp"

namespace rowmill::preload {
namespace {

using taken_products = address_map<std::unique_ptr<taken_product>>;

/// With this much free, a product can be formed in blocks of rows. The caches of PyTorch and CuPy may hold
/// the rest, where only cuSPARSE's buffers reach it.
constexpr std::size_t min_free_bytes = std::size_t{256} << 20;
constexpr std::size_t min_free_bytes_per_operand_byte = 4;

/// A result of more than this share of the free memory returns its memory with no delay.
constexpr std::size_t large_share = 8;

/// 0 for a type that rowmill does not compute in.
std::size_t value_bytes(cudaDataType type) {
  return type == CUDA_R_32F ? 4 : type == CUDA_R_64F || type == CUDA_C_32F ? 8 : type == CUDA_C_64F ? 16 : 0;
}

std::size_t bytes_of(const csr_fields& matrix, std::int64_t nnz) {
  const std::size_t column_bytes = matrix.column_type == CUSPARSE_INDEX_64I ? 8 : 4;
  return (sizeof(std::int64_t) * matrix.rows) + ((column_bytes + value_bytes(matrix.value_type)) * nnz);
}

struct gpu_state {
  int device = -1;
  std::size_t free_bytes = SIZE_MAX;
  bool is_usable = true;
};

/// With no GPU at all, arrays can only be on the host, and rowmill's handles run there.
gpu_state current_gpu() {
  gpu_state gpu;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const cudaError_t status = driver == 0 ? cudaErrorNoDevice : cudaGetDevice(&gpu.device);
  std::size_t total = 0;
  if (status != cudaErrorNoDevice) {
    gpu.is_usable = status == cudaSuccess && cudaMemGetInfo(&gpu.free_bytes, &total) == cudaSuccess;
  }
  return gpu;
}

std::pair<cudaStream_t, cusparsePointerMode_t> settings_of(cusparseHandle_t handle) {
  cudaStream_t stream = nullptr;
  cusparsePointerMode_t mode{};
  check(ROWMILL_REAL(cusparseGetStream)(handle, &stream));
  check(ROWMILL_REAL(cusparseGetPointerMode)(handle, &mode));
  return {stream, mode};
}

bool is_zero(cusparseHandle_t handle, const gpu_state& gpu, const void* scalar, cudaDataType type) {
  std::array<float, 2> singles{};
  std::array<double, 2> doubles{};
  void* const place =
      type == CUDA_R_32F || type == CUDA_C_32F ? singles.data() : static_cast<void*>(doubles.data());
  const auto [stream, mode] = settings_of(handle);
  if (mode == CUSPARSE_POINTER_MODE_HOST || gpu.device < 0) {
    std::memcpy(place, scalar, value_bytes(type));
  } else if (cudaMemcpyAsync(place, scalar, value_bytes(type), cudaMemcpyDefault, stream) != cudaSuccess ||
             cudaStreamSynchronize(stream) != cudaSuccess) {
    return false;
  }
  return singles == decltype(singles){} && doubles == decltype(doubles){};
}

/// Empty if there is none.
std::string reason_to_leave(const product_call& theirs, const void* beta, const gpu_state& gpu) {
  const auto a = fields_of(theirs.a);
  const auto b = fields_of(theirs.b);
  const auto c = fields_of(theirs.c);
  if (!a || !b || !c) return "a matrix is not a single one in CSR";
  const cudaDataType type = c->value_type;
  if (value_bytes(type) == 0 || a->value_type != type || b->value_type != type)
    return "the values are not all float, double or their complex";
  for (const csr_fields& operand : {*a, *b}) {
    if (operand.nnz == 0) return "an operand is empty";
    if (operand.offsets == nullptr || operand.columns == nullptr ||
        (beta != nullptr && operand.values == nullptr))
      return "an operand lacks an array";
  }
  if (!gpu.is_usable) return "rowmill's CUDA runtime cannot use the GPU";
  if (beta != nullptr && !is_zero(theirs.handle, gpu, beta, type)) return "beta is not 0";
  const std::size_t operand_bytes = bytes_of(*a, a->nnz) + bytes_of(*b, b->nnz);
  if (gpu.free_bytes < min_free_bytes + (min_free_bytes_per_operand_byte * operand_bytes))
    return "too little GPU memory is free";
  return "";
}

void report(const product_call& theirs, bool for_reuse, const std::string& reason) {
  static const bool is_wanted = [] {
    const char* const setting = std::getenv("ROWMILL_CUSPARSE_REPORT");
    return setting != nullptr && *setting != '\0' && std::string_view{setting} != "0";
  }();
  if (!is_wanted) return;
  const auto shape_of = [](cusparseConstSpMatDescr_t matrix) {
    std::array<std::int64_t, 3> size{};
    ROWMILL_REAL(cusparseSpMatGetSize)(current(matrix), size.data(), &size[1], &size[2]);
    return std::to_string(size[0]) + " x " + std::to_string(size[1]);
  };
  const std::string product =
      (for_reuse ? "SpGEMMreuse of " : "SpGEMM of ") + shape_of(theirs.a) + " by " + shape_of(theirs.b);
  say(reason.empty() ? "took over " + product : "left " + product + " to cuSPARSE: " + reason);
}

struct destroy_ours {
  void operator()(cusparseSpMatDescr_t matrix) const { ROWMILL_OURS(cusparseDestroySpMat)(matrix); }
};

/// Null if rowmill refuses the matrix, and then the call that takes it fails.
std::unique_ptr<cusparseSpMatDescr, destroy_ours> our_descriptor(const std::optional<csr_fields>& fields) {
  cusparseSpMatDescr_t made = nullptr;
  if (fields) fields->describe(ROWMILL_OURS(cusparseCreateCsr), &made);
  return {made, {}};
}

/// cuSPARSE goes by an operand's offsets, even past its `nnz`.
std::optional<csr_fields> operand_fields(cusparseConstSpMatDescr_t matrix) {
  std::optional<csr_fields> fields = fields_of(matrix);
  if (fields && fields->nnz > 0) fields->nnz = std::max<std::int64_t>(fields->nnz, INT32_MAX - 1);
  return fields;
}

}  // namespace

taken_product::taken_product(lent_handle handle, std::size_t free_bytes)
    : handle_{std::move(handle)}, free_bytes_{free_bytes} {
  check(ROWMILL_OURS(cusparseSpGEMM_createDescr)(&product_));
}

taken_product::~taken_product() { ROWMILL_OURS(cusparseSpGEMM_destroyDescr)(product_); }

taken_product* taken_product::behind(cusparseSpGEMMDescr_t product) {
  return taken_products::instance().find(product);
}

void taken_product::forget(cusparseSpGEMMDescr_t product) { taken_products::instance().erase(product); }

bool taken_product::try_to_start(const product_call& theirs, const void* beta, const our_call& start) {
  const gpu_state gpu = current_gpu();
  std::string reason = reason_to_leave(theirs, beta, gpu);
  if (reason.empty()) {
    lent_handle handle = borrow_handle(gpu.device);
    auto taken = handle ? std::make_unique<taken_product>(std::move(handle), gpu.free_bytes) : nullptr;
    if (taken && taken->run(theirs, phase::sizes, start) == CUSPARSE_STATUS_SUCCESS) {
      taken_products::instance().assign(theirs.product, std::move(taken));
    } else {
      reason = engine_error();
    }
  }
  report(theirs, beta == nullptr, reason);
  return reason.empty();
}

cusparseStatus_t taken_product::run(const product_call& theirs, phase kind, const our_call& call) {
  const auto [stream, mode] = settings_of(theirs.handle);
  check(ROWMILL_OURS(cusparseSetStream)(handle_.get(), stream));
  check(ROWMILL_OURS(cusparseSetPointerMode)(handle_.get(), mode));

  // C is empty until it is written. So a β that turns up late scales its values as they lie, as in cuSPARSE.
  std::optional<csr_fields> result = fields_of(theirs.c);
  if (result) result->nnz = kind == phase::writes ? nnz_ : 0;
  const auto a = our_descriptor(operand_fields(theirs.a));
  const auto b = our_descriptor(operand_fields(theirs.b));
  const auto c = our_descriptor(result);
  const cusparseStatus_t status = call({handle_.get(), a.get(), b.get(), c.get(), product_});
  if (status != CUSPARSE_STATUS_SUCCESS || kind != phase::counts || !result) return status;

  check(ROWMILL_OURS(cusparseSpMatGetSize)(c.get(), &result->rows, &result->cols, &nnz_));
  set_nnz(theirs.c, nnz_);
  handle_.get_deleter().at_once = bytes_of(*result, nnz_) > free_bytes_ / large_share;
  return status;
}

}  // namespace rowmill::preload
