// A CRS graph: the pattern of a sparse matrix. It keeps its entries' order, their repeats and its empty rows.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/view.hpp>
#include <rowmill/sparse/any_csr.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace rowmill {

/// The columns of one row.
template <index_type Index>
struct graph_row {
  const Index* columns = nullptr;
  std::int64_t length = 0;

  ROWMILL_FUNCTION Index operator()(std::int64_t entry) const { return columns[entry]; }
  ROWMILL_FUNCTION Index operator[](std::int64_t entry) const { return (*this)(entry); }
};

/// A borrowed, read-only pattern. Trivially copyable; it may enter kernels.
template <index_type Index = std::int32_t, class Space = host_memory, index_type Offset = std::int64_t>
class crs_graph_view {
 public:
  using column_type = Index;
  using memory_space = Space;

  crs_graph_view() = default;

  /// Wraps foreign arrays. There is one more offset than there are rows.
  ROWMILL_FUNCTION crs_graph_view(std::int64_t cols, rowmill::view<const Offset, 1, Space> offsets,
                                  rowmill::view<const Index, 1, Space> columns,
                                  structure known = structure::unchecked)
      : cols_{cols}, offsets_{offsets}, columns_{columns}, known_{known} {}

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t rows() const { return offsets_.size() - 1; }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t cols() const { return cols_; }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t nnz() const { return columns_.size(); }
  [[nodiscard]] ROWMILL_FUNCTION auto offsets() const { return offsets_; }
  [[nodiscard]] ROWMILL_FUNCTION auto columns() const { return columns_; }
  [[nodiscard]] ROWMILL_FUNCTION structure known() const { return known_; }

  [[nodiscard]] ROWMILL_FUNCTION graph_row<Index> row(std::int64_t index) const {
    const std::int64_t first = offsets_(index);
    return {columns_.data() + first, offsets_(index + 1) - first};
  }

  [[nodiscard]] any_csr_view erased() const {
    return {rows(),
            cols_,
            nnz(),
            offsets_.data(),
            columns_.data(),
            nullptr,
            type_id_of<Offset>,
            type_id_of<Index>,
            type_id::none,
            Space::kind,
            known_};
  }

 private:
  std::int64_t cols_ = 0;
  rowmill::view<const Offset, 1, Space> offsets_;
  rowmill::view<const Index, 1, Space> columns_;
  structure known_ = structure::unchecked;
};

template <index_type Index = std::int32_t, class Space = host_memory>
class crs_graph;

}  // namespace rowmill
