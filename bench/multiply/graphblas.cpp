// Times SuiteSparse:GraphBLAS's GrB_mxm, with the GrB_wait that sorts its rows, by several of its methods.
#include <GraphBLAS.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "multiply/harness.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

using matrix = std::shared_ptr<GB_Matrix_opaque>;

void check(GrB_Info status) {
  if (status != GrB_SUCCESS) throw std::runtime_error{"GraphBLAS status " + std::to_string(status)};
}

/// GraphBLAS allocates through this, a few dozen times a product.
struct counted_heap {
  static inline std::mutex mutex;
  static inline std::size_t held = 0;
  static inline std::size_t peak = 0;

  static void* allocate(std::size_t bytes) {
    void* data = std::malloc(bytes);
    const std::scoped_lock lock{mutex};
    held += malloc_usable_size(data);
    peak = std::max(peak, held);
    return data;
  }

  static void free(void* data) {
    const std::scoped_lock lock{mutex};
    held -= malloc_usable_size(data);
    std::free(data);
  }
};

matrix own(GrB_Matrix made) {
  return {made, [](GrB_Matrix freed) { GrB_Matrix_free(&freed); }};
}

matrix import_rows(const csr_file& file) {
  const std::vector<GrB_Index> offsets{file.offsets.begin(), file.offsets.end()};
  const std::vector<GrB_Index> columns{file.columns.begin(), file.columns.end()};
  GrB_Matrix made = nullptr;
  check(GrB_Matrix_import_FP64(&made, GrB_FP64, file.rows, file.cols, offsets.data(), columns.data(),
                               file.values.data(), offsets.size(), columns.size(), file.values.size(),
                               GrB_CSR_FORMAT));
  check(GrB_Matrix_wait(made, GrB_MATERIALIZE));
  return own(made);
}

/// The same pattern as GraphBLAS best holds a graph: with one value for all entries.
matrix graph_of(const matrix& weighted, const csr_file& file) {
  GrB_Matrix made = nullptr;
  check(GrB_Matrix_new(&made, GrB_BOOL, file.rows, file.cols));
  check(GrB_Matrix_assign_BOOL(made, weighted.get(), nullptr, true, GrB_ALL, file.rows, GrB_ALL, file.cols,
                               GrB_DESC_S));
  check(GrB_Matrix_wait(made, GrB_MATERIALIZE));
  return own(made);
}

/// Takes the arrays out of `c`, off the clock. A nearly full result is a bitmap until then.
void inspect(measurement& found, const matrix& c, std::int64_t rows, bool floating) {
  GrB_Index* offsets = nullptr;
  GrB_Index* columns = nullptr;
  void* values = nullptr;
  GrB_Index capacity = 0;
  GrB_Index columns_capacity = 0;
  GrB_Index values_capacity = 0;
  check(GxB_Matrix_unpack_CSR(c.get(), &offsets, &columns, &values, &capacity, &columns_capacity,
                              &values_capacity, nullptr, nullptr, nullptr));
  const auto nnz = static_cast<std::int64_t>(offsets[rows]);
  found.inspect({.offsets = {offsets, rows + 1},
                 .columns = {columns, nnz},
                 .values = {values, nnz},
                 .floating = floating});
  counted_heap::free(offsets);
  counted_heap::free(columns);
  counted_heap::free(values);
}

template <GrB_Desc_Value Method>
measurement measure(const csr_file& a_file, const csr_file& b_file, const settings& options) {
  if (const int threads = number(options, "threads"); threads > 0) {
    check(GxB_Global_Option_set_INT32(GxB_GLOBAL_NTHREADS, threads));
  }
  const bool triangles = options.at("task") == "triangles";
  const matrix a = triangles ? graph_of(import_rows(a_file), a_file) : import_rows(a_file);
  const matrix b = &a_file == &b_file ? a : import_rows(b_file);
  GrB_Descriptor descriptor = nullptr;
  check(GrB_Descriptor_new(&descriptor));
  const std::shared_ptr<GB_Descriptor_opaque> descriptor_owner{
      descriptor, [](GrB_Descriptor freed) { GrB_Descriptor_free(&freed); }};
  check(GrB_Descriptor_set(descriptor, GxB_AxB_METHOD, Method));
  if (triangles) {
    check(GrB_Descriptor_set(descriptor, GrB_MASK, GrB_STRUCTURE));
    check(GrB_Descriptor_set(descriptor, GrB_INP1, GrB_TRAN));
  }

  measurement found;
  const auto call = [&] {
    const std::size_t before = counted_heap::peak = counted_heap::held;
    GrB_Matrix made = nullptr;
    check(GrB_Matrix_new(&made, triangles ? GrB_INT64 : GrB_FP64, a_file.rows, b_file.cols));
    matrix c = own(made);
    check(GrB_mxm(made, triangles ? a.get() : nullptr, nullptr,
                  triangles ? GxB_PLUS_PAIR_INT64 : GrB_PLUS_TIMES_SEMIRING_FP64, a.get(), b.get(),
                  descriptor));
    check(GrB_Matrix_wait(made, GrB_MATERIALIZE));
    found.peak_bytes = counted_heap::peak - before;
    return c;
  };
  found.seconds = best_seconds(number(options, "repeats"), call,
                               [&](const matrix& c) { inspect(found, c, a_file.rows, !triangles); });
  return found;
}

}  // namespace
}  // namespace rowmill::bench

int main(int argc, char** argv) {
  using namespace rowmill::bench;
  if (GxB_init(GrB_NONBLOCKING, counted_heap::allocate, nullptr, nullptr, counted_heap::free) !=
      GrB_SUCCESS) {
    return 1;
  }
  const auto number_of = [](auto field) {
    std::int32_t found = 0;
    GrB_Global_get_INT32(GrB_GLOBAL, &found, field);
    return std::to_string(found);
  };
  return run({.version = number_of(GrB_LIBRARY_VER_MAJOR) + "." + number_of(GrB_LIBRARY_VER_MINOR),
              .methods = {{"default", measure<GxB_DEFAULT>},
                          {"gustavson", measure<GxB_AxB_GUSTAVSON>},
                          {"dot", measure<GxB_AxB_DOT>, "triangles"},
                          {"gustavson", measure<GxB_AxB_GUSTAVSON>, "triangles"},
                          {"hash", measure<GxB_AxB_HASH>, "triangles"}}},
             argc, argv);
}
