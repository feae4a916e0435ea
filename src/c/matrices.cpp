// Checks, copies and conversions of matrices, and prepared ones.
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/convert.hpp>

#include "c/arguments.hpp"

using namespace rowmill;
using namespace rowmill::c;

namespace {

/// Makes a handle of what `make(exec, given)` returns.
template <class Handle, class Make>
rowmill_status make_handle(const rowmill_executor* executor, Handle** handle, Make make) {
  return guarded([&] {
    Handle*& made = cleared(handle, "the place for the copy");
    const any_executor& exec = executor_of(executor);
    arguments given{exec};
    made = new Handle{make(exec, given)};
  });
}

template <class Copy>
rowmill_status copy_matrix(const rowmill_executor* executor, const rowmill_csr* from, rowmill_matrix** matrix,
                           Copy copy) {
  return make_handle(executor, matrix, [&](const any_executor& exec, arguments& given) {
    return has_blocks(from, "the matrix") ? rowmill_matrix{copy(exec, given.blocks(from, "the matrix"))}
                                          : rowmill_matrix{copy(exec, given.matrix(from, "the matrix"))};
  });
}

}  // namespace

rowmill_status rowmill_check(const rowmill_executor* executor, const rowmill_csr* matrix,
                             rowmill_structure* found) {
  return guarded([&] {
    const any_executor& exec = executor_of(executor);
    const structure known =
        check(exec, arguments{exec, arguments::reading::patterns}.blocks(matrix, "the matrix").graph);
    if (found != nullptr) *found = static_cast<rowmill_structure>(known);
  });
}

rowmill_status rowmill_copy_offsets(const rowmill_executor* executor, const rowmill_csr* matrix, void* to,
                                    rowmill_type to_type, rowmill_memory to_memory) {
  return guarded([&] {
    const any_executor& exec = executor_of(executor);
    required(static_cast<char*>(to), "the destination");
    const buffer offsets = convert_offsets(
        exec, arguments{exec, arguments::reading::patterns}.blocks(matrix, "the matrix").graph,
        type_of(to_type));
    copy_bytes(exec, to, memory_of(to_memory), offsets.data(), exec.memory(), offsets.bytes());
  });
}

rowmill_status rowmill_matrix_copy_to(const rowmill_executor* executor, const rowmill_csr* from,
                                      rowmill_matrix** matrix) {
  return copy_matrix(executor, from, matrix,
                     [](const auto& exec, const auto& view) { return copy_to(exec, view); });
}

rowmill_status rowmill_matrix_copy_to_host(const rowmill_executor* executor, const rowmill_csr* from,
                                           rowmill_matrix** matrix) {
  return copy_matrix(executor, from, matrix,
                     [](const auto& exec, const auto& view) { return copy_to_host(exec, view); });
}

void rowmill_matrix_destroy(rowmill_matrix* matrix) { delete matrix; }

rowmill_status rowmill_matrix_view(const rowmill_matrix* matrix, rowmill_csr* view) {
  return guarded([&] { write_struct(view, "the view", described(required(matrix, "the matrix"))); });
}

void* rowmill_matrix_values(rowmill_matrix* matrix) {
  return matrix != nullptr ? std::visit([](auto& held) { return held.values(); }, matrix->held) : nullptr;
}

rowmill_status rowmill_matrix_to_bsr(const rowmill_executor* executor, const rowmill_csr* from,
                                     int64_t block_height, int64_t block_width, rowmill_matrix** matrix) {
  return make_handle(executor, matrix, [&](const any_executor& exec, arguments& given) {
    return to_bsr(exec, given.matrix(from, "the matrix"), block_height, block_width);
  });
}

rowmill_status rowmill_matrix_to_csr(const rowmill_executor* executor, const rowmill_csr* from,
                                     rowmill_repeats repeats, rowmill_matrix** matrix) {
  return make_handle(executor, matrix, [&](const any_executor& exec, arguments& given) {
    return to_csr(exec, given.blocks(from, "the matrix"), repeats_of(repeats));
  });
}

rowmill_status rowmill_prepared_matrix_create(const rowmill_executor* executor, const rowmill_csr* from,
                                              rowmill_repeats repeats, rowmill_prepared_matrix** matrix) {
  return make_handle(executor, matrix, [&](const any_executor& exec, arguments& given) {
    return any_prepared_matrix{exec, given.matrix(from, "the matrix"), repeats_of(repeats)};
  });
}

void rowmill_prepared_matrix_destroy(rowmill_prepared_matrix* matrix) { delete matrix; }

rowmill_status rowmill_prepared_matrix_view(const rowmill_prepared_matrix* matrix, rowmill_csr* view) {
  return guarded([&] {
    rowmill_csr shown = described(required(matrix, "the matrix").held.view());
    shown.prepared = matrix;
    write_struct(view, "the view", shown);
  });
}

rowmill_status rowmill_prepared_matrix_bytes(const rowmill_prepared_matrix* matrix, size_t* bytes) {
  return guarded([&] { required(bytes, "bytes") = required(matrix, "the matrix").held.bytes(); });
}
