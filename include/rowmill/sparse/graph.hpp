// A CRS graph: the pattern of a sparse matrix. It keeps its entries' order, their repeats and its empty rows.
#pragma once

#include <rowmill/core/copy.hpp>
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/view.hpp>
#include <rowmill/sparse/any_csr.hpp>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace rowmill {

/// The columns of one row.
template <index_type Index>
struct graph_row {
  const Index* columns = nullptr;
  std::int64_t length = 0;

  ROWMILL_FUNCTION Index operator()(std::int64_t entry) const {
    if constexpr (ROWMILL_CHECK_BOUNDS) detail::require_within(entry, entry + 1, length, 0, "row");
    return columns[entry];
  }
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

  /// False for a view of nothing, or of an empty owner.
  [[nodiscard]] ROWMILL_FUNCTION bool is_allocated() const {
    return offsets_.data() != nullptr || offsets_.size() > 0;
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t rows() const {
    return is_allocated() ? offsets_.size() - 1 : 0;
  }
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

namespace detail {

/// Refuses a matrix or a graph that has other types than these.
inline any_csr& with_types(any_csr& matrix, type_id value_type, type_id column_type, memory_kind memory) {
  const any_csr_view found = matrix.view();
  if (found.value_type != value_type || found.column_type != column_type) {
    fail(error_kind::invalid_type, "a ", found.rows, " x ", found.cols, " matrix has ",
         name_of(found.value_type), " values and ", name_of(found.column_type), " columns, not ",
         name_of(value_type), " and ", name_of(column_type));
  }
  if (found.memory != memory) fail(error_kind::invalid_type, "host and device memory are mixed up");
  return matrix;
}

template <class Index, class Space>
crs_graph_view<Index, Space> graph_of(const any_csr_view& owned) {
  return {owned.cols,
          {static_cast<const std::int64_t*>(owned.offsets), owned.offsets != nullptr ? owned.rows + 1 : 0},
          {static_cast<const Index*>(owned.columns), owned.nnz},
          owned.known};
}

inline any_csr empty_csr(type_id value_type, type_id column_type, memory_kind memory) noexcept {
  return {{.column_type = column_type, .value_type = value_type, .memory = memory}, structure::unchecked};
}

/// Copies host arrays. With no `cols`, there is one more column than the largest entry.
template <class Offset, class Index>
any_csr copy_graph(const any_executor& exec, const std::vector<Offset>& offsets,
                   const std::vector<Index>& entries, std::optional<std::int64_t> cols) {
  std::int64_t needed = 0;
  for (const std::int64_t entry : entries) {
    if (entry >= needed && entry < INT64_MAX) needed = entry + 1;
  }
  const crs_graph_view<Index, host_memory, Offset> graph{
      cols.value_or(needed), {offsets.data(), offsets.size()}, {entries.data(), entries.size()}};
  return copy_to(exec, graph.erased());
}

template <class Index>
any_csr copy_graph(const any_executor& exec, const std::vector<std::vector<Index>>& rows,
                   std::optional<std::int64_t> cols) {
  std::vector<std::int64_t> offsets{0};
  std::vector<Index> entries;
  for (const std::vector<Index>& row : rows) {
    entries.insert(entries.end(), row.begin(), row.end());
    offsets.push_back(std::ssize(entries));
  }
  return copy_graph(exec, offsets, entries, cols);
}

}  // namespace detail

/// Owns a checked pattern, which never changes. Move-only; kernels capture its `view()`.
template <index_type Index = std::int32_t, class Space = host_memory>
class crs_graph {
 public:
  using column_type = Index;
  using memory_space = Space;

  /// Empty: 0 x 0, with no arrays, to be assigned later. Calls refuse it until then.
  crs_graph() : graph_{detail::empty_csr(type_id::none, type_id_of<Index>, Space::kind)} {}

  /// Copies a list of rows. With no `cols`, there is one more column than the largest entry.
  template <executor_for<Space> Executor>
  crs_graph(const Executor& exec, const std::vector<std::vector<Index>>& rows,
            std::optional<std::int64_t> cols = {})
      : graph_{detail::copy_graph(exec, rows, cols)} {}

  /// Copies offsets, of which there is one more than there are rows, and entries.
  template <executor_for<Space> Executor, index_type Offset = std::int64_t>
  crs_graph(const Executor& exec, const std::vector<Offset>& offsets, const std::vector<Index>& entries,
            std::optional<std::int64_t> cols = {})
      : graph_{detail::copy_graph(exec, offsets, entries, cols)} {}

  /// Gives a graph its static types. If it has others, that is an error, and `graph` is left as it was.
  explicit crs_graph(any_csr&& graph)
      : graph_{std::move(detail::with_types(graph, type_id::none, type_id_of<Index>, Space::kind))} {}

  [[nodiscard]] bool is_allocated() const { return erased().offsets != nullptr; }
  [[nodiscard]] std::int64_t rows() const { return erased().rows; }
  [[nodiscard]] std::int64_t cols() const { return erased().cols; }
  [[nodiscard]] std::int64_t nnz() const { return erased().nnz; }

  [[nodiscard]] crs_graph_view<Index, Space> view() const { return detail::graph_of<Index, Space>(erased()); }
  operator crs_graph_view<Index, Space>() const { return view(); }

  [[nodiscard]] any_csr_view erased() const { return graph_.view(); }

  /// Gives the arrays up; each buffer can be released in turn, with its deleter.
  [[nodiscard]] any_csr_arrays release() && { return std::move(graph_).release(); }

 private:
  any_csr graph_;
};

template <executor Executor, class Index, class... Cols>
crs_graph(const Executor&, const std::vector<std::vector<Index>>&, Cols...)
    -> crs_graph<Index, typename Executor::memory_space>;
template <executor Executor, index_type Offset, class Index, class... Cols>
crs_graph(const Executor&, const std::vector<Offset>&, const std::vector<Index>&, Cols...)
    -> crs_graph<Index, typename Executor::memory_space>;

/// A graph's pattern on the host: a copy of its own, or else the very same memory.
template <index_type Index = std::int32_t, index_type Offset = std::int64_t>
class graph_mirror {
 public:
  template <class Space>
  graph_mirror(const any_executor& exec, crs_graph_view<Index, Space, Offset> graph)
      : offsets_{create_mirror_view_and_copy(exec, graph.offsets())},
        columns_{create_mirror_view_and_copy(exec, graph.columns())},
        view_{graph.cols(), offsets_.view(), columns_.view(), graph.known()} {}

  [[nodiscard]] crs_graph_view<Index, host_memory, Offset> view() const { return view_; }

 private:
  mirror<const Offset> offsets_;
  mirror<const Index> columns_;
  crs_graph_view<Index, host_memory, Offset> view_;
};

/// A graph that is on the host already is not copied, and must outlive its mirror.
template <class Index, class Space, class Offset>
[[nodiscard]] graph_mirror<Index, Offset> create_mirror_view_and_copy(
    const any_executor& exec, crs_graph_view<Index, Space, Offset> graph) {
  return {exec, graph};
}

}  // namespace rowmill
