// The line solver across ranks. Each rank has a run of block rows, with the global block columns, and the
// rows of x and y that go with them. Every line lies on one rank.
#pragma once

#include <rowmill/batched/line_solver.hpp>
#include <rowmill/mpi/communicator.hpp>

#include <memory>

namespace rowmill::mpi {

class distributed_lines;
class distributed_sweeps;

/// What `batched::line_plan` is to one process.
class line_plan {
 public:
  /// `lines` are this rank's, and name block rows by their global numbers.
  line_plan(const communicator& comm, const any_executor& exec, const any_bsr_view& own_rows,
            const batched::line_set& lines);
  line_plan(const communicator& comm, const any_executor& exec, const bsr_like auto& own_rows,
            const batched::line_set& lines)
      : line_plan{comm, exec, own_rows.erased(), lines} {}

  /// With no lines. A default argument would take the heap before the ranks can agree that it has failed.
  line_plan(const communicator& comm, const any_executor& exec, const any_bsr_view& own_rows);
  line_plan(const communicator& comm, const any_executor& exec, const bsr_like auto& own_rows)
      : line_plan{comm, exec, own_rows.erased()} {}

 private:
  friend class line_solver;
  std::shared_ptr<const distributed_lines> lines_;
};

/// What `batched::line_solver` is to one process. Every call is collective. Move-only.
class line_solver {
 public:
  line_solver(const line_plan& plan, const any_bsr_view& own_rows);
  line_solver(const line_plan& plan, const bsr_like auto& own_rows) : line_solver{plan, own_rows.erased()} {}
  line_solver(line_solver&&) noexcept;
  line_solver& operator=(line_solver&&) noexcept;
  ~line_solver();

  void factor(const any_bsr_view& own_rows);
  void factor(const bsr_like auto& own_rows) { factor(own_rows.erased()); }

  /// Every rank gives the same options, and gets the same report: its norms are those of the whole vectors.
  batched::sweep_report apply(const any_dense_view& x, const any_mutable_dense_view& y,
                              const batched::sweep_options& options = {});

  /// Takes views or arrays of rank 1 or 2.
  template <detail::viewable X, detail::viewable Y>
    requires(detail::view_type_of<X>::rank <= 2 && detail::view_type_of<Y>::rank <= 2)
  batched::sweep_report apply(const X& x, const Y& y, const batched::sweep_options& options = {}) {
    return apply(detail::erase_dense<const void>(x), detail::erase_dense<void>(y), options);
  }

 private:
  std::unique_ptr<distributed_sweeps> sweeps_;
};

}  // namespace rowmill::mpi
