#include <rowmill/batched/gemm.hpp>
#include <rowmill/batched/lu.hpp>
#include <rowmill/batched/tridiagonal.hpp>
#include <rowmill/columns/arrow.hpp>
#include <rowmill/columns/matrix.hpp>
#include <rowmill/columns/reduce.hpp>
#include <rowmill/core/devices.hpp>
#include <rowmill/io/matrix_output.hpp>
#include <rowmill/io/read.hpp>
#include <rowmill/io/write.hpp>
#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/random.hpp>
#include <rowmill/sparse/select.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/spmv.hpp>
#include <rowmill/sparse/transpose.hpp>
#include <rowmill/sparse/triplets.hpp>
#include <rowmill/testing/compare.hpp>
#include <rowmill/testing/print.hpp>

#include <array>
#include <cerrno>

#include "trust/operations.hpp"

namespace rowmill::test {
namespace {

/// Calls `write(to)` on new zeros, and takes what it leaves there.
template <class Write>
void written(samples& s, std::int64_t doubles, const Write& write) {
  const buffer to = s.zeros(doubles);
  write(to);
  s.out.add(to);
}

template <class Void = const void>
batched::basic_batch_view<Void> batch(const samples& s, const buffer& values,
                                      std::int64_t cols = samples::block_size,
                                      type_id type = type_id::float64) {
  constexpr std::int64_t rows = samples::block_size;
  return {samples::blocks, rows, cols, values.data(), rows * cols, cols, 1, type, s.exec.memory()};
}
constexpr std::int64_t batch_doubles = samples::size * samples::block_size;

/// A copy that crosses layouts, and memories where there are two; and a fill.
void copy_views(samples& s) {
  std::array<double, 12> numbers{1, 2, 3, 4, 5, 6, 7, 8, 9};
  const detail::untyped_view on_host{numbers.data(), {3, 2, 1, 1}, {32, 16, 8}, memory_kind::host};
  written(s, 24, [&](const buffer& to) {
    const detail::untyped_view all{to.data(), {24, 1, 1, 1}, {8, 8, 8}, s.exec.memory()};
    const detail::untyped_view spread{to.data(), {3, 2, 1, 1}, {16, 96, 8}, s.exec.memory()};
    detail::fill_elements(s.exec, all, &numbers[4], sizeof(double));
    detail::copy_elements(s.exec, spread, on_host, sizeof(double));
  });
}

void factor_and_solve(samples& s) {
  written(s, batch_doubles, [&](const buffer& b) {
    const buffer factors = s.zeros(batch_doubles);
    const buffer pivots = s.zeros(samples::size);
    for (const buffer* each : {&factors, &b})
      copy_bytes(s.exec, each->data(), s.exec.memory(), s.numbers.data(), s.exec.memory(), each->bytes());
    batched::lu(s.exec, batch<void>(s, factors), batch<void>(s, pivots, 1, type_id::int32));
    batched::lu_solve(s.exec, batched::op::transpose, batch(s, factors), batch(s, pivots, 1, type_id::int32),
                      batch<void>(s, b));
  });
}

void sweep(samples& s, batched::line_solver& solver) {
  written(s, 2 * samples::size, [&](const buffer& y) {
    s.out.add(
        solver.apply(s.dense(s.numbers, 2), s.mutable_dense(y, 2), {.sweeps = 2, .tolerance = 1e-9}).sweeps);
  });
}

/// Booleans are the one type that is copied.
void through_arrow(samples& s) {
  ArrowSchema schema{};
  ArrowDeviceArray array{};
  to_arrow(s.exec, s.flags.share(), &schema, &array);
  const auto release = [](ArrowSchema* made) { made->release(made); };
  const std::unique_ptr<ArrowSchema, decltype(release)> owner{&schema};
  s.out.add(null_count(s.exec, from_arrow(s.exec, schema, &array)));
}

/// Three chunks of booleans, which go out through Arrow's calls for the host and come back as a stream.
void through_an_arrow_stream(samples& s) {
  struct producer {
    const samples& s;
    int chunks_left = 3;

    int give(ArrowSchema* schema, ArrowArray* array) const {
      try {
        to_arrow(*s.exec.cpu(), s.flags.share(), schema, array);
        return 0;
      } catch (const std::exception&) {
        return ENOMEM;
      }
    }
  };
  ArrowArrayStream stream{};
  stream.private_data = new producer{s};  // So a stream that is not released is a leak.
  stream.release = [](ArrowArrayStream* own) { delete static_cast<producer*>(own->private_data); };
  stream.get_last_error = [](ArrowArrayStream* /*own*/) -> const char* { return nullptr; };
  stream.get_schema = [](ArrowArrayStream* own, ArrowSchema* schema) {
    ArrowArray unwanted{};
    const int status = static_cast<producer*>(own->private_data)->give(schema, &unwanted);
    if (status == 0) unwanted.release(&unwanted);
    return status;
  };
  stream.get_next = [](ArrowArrayStream* own, ArrowArray* array) {
    producer& from = *static_cast<producer*>(own->private_data);
    ArrowSchema unwanted{};  // Ours holds nothing.
    return from.chunks_left-- > 0 ? from.give(&unwanted, array) : 0;
  };
  const std::vector<column> chunks = from_arrow(*s.exec.cpu(), &stream);
  s.out.add(reduce<std::int64_t>(s.exec, views_of(chunks), reduction::sum).value_or(-1));
}

void use_test_helpers(samples& s) {
  s.out.add(std::ssize(matrices_equal(s.exec, s.a, s.messy).difference));
  s.out.add(std::ssize(
      columns_equal(s.exec, s.indices.view().slice(0, 9), s.indices.view().slice(9, 18)).difference));
  s.out.add(std::ssize(to_string(s.exec, s.indices.view().slice(0, 9))));
}

/// A failed write must leave nothing in the folder. A whole one is removed when `use(path)` is done.
template <class Write, class Use>
void with_written_file(samples& s, const char* name, const Write& write, const Use& use) {
  const std::filesystem::path path = s.folder.path / name;
  const auto remove = [](const std::filesystem::path* file) { std::filesystem::remove(*file); };
  write(path);
  const std::unique_ptr<const std::filesystem::path, decltype(remove)> file{&path};
  use(path);
}

void write_only(samples& s, const char* name) {
  const auto write = [&](const auto& path) { write_matrix(*s.exec.cpu(), path, s.a); };
  with_written_file(s, name, write, [&](const auto& path) {
    s.out.add(static_cast<std::int64_t>(std::filesystem::file_size(path)));
  });
}

template <class Write>
void read_back(samples& s, const char* name, const Write& write) {
  with_written_file(s, name, write, [&](const auto& path) {
    s.out.add(read_matrix(*s.exec.cpu(), path, {.value_type = type_id::complex128}));
  });
}

void write_and_read(samples& s, const char* name, const write_options& options = {}) {
  read_back(s, name, [&](const auto& path) { write_matrix(*s.exec.cpu(), path, s.a, options); });
}

/// The command line writes BSR from a product of blocks, and from entries that fill their blocks.
void write_and_read_blocks(samples& s) {
  read_back(s, "a.npz", [&](const auto& path) { io::matrix_output{path, false}.write(s.tridiagonal, {}); });
  read_back(s, "a.npz", [&](const auto& path) {
    io::matrix_output output{path, false};
    output.keep_blocks({{samples::block_size, samples::block_size}});
    output.write(*s.exec.cpu(), to_csr(s.exec, s.tridiagonal), {});
  });
}

}  // namespace

std::vector<operation> toolbox_operations() {
  return {
      {"deep_copy", copy_views},
      {"check", [](samples& s) { s.out.add(static_cast<std::int64_t>(check(s.exec, s.narrow))); }},
      {"copy a matrix", [](samples& s) { s.out.add(copy_to(s.exec, copy_to_host(s.exec, s.narrow))); }},
      {"copy a block matrix",
       [](samples& s) { s.out.add(copy_to(s.exec, copy_to_host(s.exec, s.tridiagonal))); }},
      {"sort_rows", [](samples& s) { s.out.add(sort_rows(s.exec, s.narrow)); }},
      {"transpose", [](samples& s) { s.out.add(transpose(s.exec, s.messy)); }},
      {"transpose many rows", [](samples& s) { s.out.add(transpose(s.exec, s.tall)); }},
      {"add", [](samples& s) { s.out.add(add(s.exec, 2, s.a, 3, s.narrow)); }},
      {"convert",
       [](samples& s) { s.out.add(convert(s.exec, s.narrow, type_id::complex64, type_id::int64)); }},
      {"convert_offsets", [](samples& s) { s.out.add(convert_offsets(s.exec, s.a, type_id::int32)); }},
      {"drop_zeros", [](samples& s) { s.out.add(drop_zeros(s.exec, s.narrow)); }},
      {"lower_triangle", [](samples& s) { s.out.add(lower_triangle(s.exec, s.a)); }},
      {"upper_triangle", [](samples& s) { s.out.add(upper_triangle(s.exec, s.messy, 1)); }},
      {"diagonal", [](samples& s) { s.out.add(diagonal(s.exec, s.narrow)); }},
      {"random_csr", [](samples& s) { s.out.add(random_csr(s.exec, 50, 60, 0.1, 1, type_id::float32)); }},
      {"from_triplets",
       [](samples& s) {
         const any_csr_view from = s.messy;
         s.out.add(from_triplets(s.exec, {from.rows, from.cols, from.nnz, from.columns, from.columns,
                                          from.values, from.column_type, from.value_type, from.memory}));
       }},
      {"from_triplets in order",
       [](samples& s) {
         const buffer indices = s.zeros(9);
         s.out.add(from_triplets(s.exec, {2, 2, 9, indices.data(), indices.data(), s.numbers.data(),
                                          type_id::int32, type_id::float64, s.exec.memory()}));
       }},
      {"spmv of long, even rows",
       [](samples& s) {
         const any_csr full = from_dense(s.exec, s.dense(s.numbers, samples::size));
         written(s, samples::size, [&](const buffer& y) {
           spmv(s.exec, 1, full, s.dense(s.numbers, 1), 0, s.mutable_dense(y, 1));
         });
       },
       false},
      {"from_dense", [](samples& s) { s.out.add(from_dense(s.exec, s.dense(s.numbers, 20))); }},
      {"to_dense",
       [](samples& s) {
         written(s, samples::size * samples::size,
                 [&](const buffer& to) { to_dense(s.exec, s.narrow, s.mutable_dense(to, samples::size)); });
       }},
      {"spmv",
       [](samples& s) {
         for (const int cols : {1, 3})
           written(s, cols * samples::size, [&](const buffer& y) {
             spmv(s.exec, 2, s.narrow, s.dense(s.numbers, cols), 1, s.mutable_dense(y, cols));
           });
       },
       false},
  };
}

std::vector<operation> batched_operations() {
  using batched::op;
  std::vector<operation> all{
      {"gemm",
       [](samples& s) {
         written(s, batch_doubles, [&](const buffer& c) {
           batched::gemm(s.exec, op::none, op::transpose, 2, batch(s, s.numbers), batch(s, s.numbers), 1,
                         batch<void>(s, c));
         });
       }},
      {"lu and lu_solve", factor_and_solve},
      {"solve_tridiagonal",
       [](samples& s) {
         const buffer none = s.zeros(batch_doubles);
         written(s, samples::size, [&](const buffer& x) {
           batched::solve_tridiagonal(s.exec, 4, batch(s, none), batch(s, s.numbers), batch(s, s.numbers),
                                      batch(s, s.numbers, 1), batch<void>(s, x, 1));
         });
       }},
      {"solve_tridiagonal with pivoting",
       [](samples& s) {
         const buffer none = s.zeros(batch_doubles);
         written(s, samples::size, [&](const buffer& x) {
           batched::solve_tridiagonal(s.exec, 2, batch(s, s.numbers), batch(s, none), batch(s, s.numbers),
                                      batch(s, s.numbers, 1), batch<void>(s, x, 1));
         });
       }},
      {"make a line solver",
       [](samples& s) {
         batched::line_solver solver{batched::line_plan{s.exec, s.tridiagonal, {{4, 5, 6}}}, s.tridiagonal};
         sweep(s, solver);
       }},
      {"factor and sweep",
       [](samples& s) {
         s.solver.factor(s.tridiagonal);
         sweep(s, s.solver);
       }},
  };
  for (operation& each : all) each.same_bits_everywhere = false;
  return all;
}

std::vector<operation> column_operations() {
  return {
      {"make_column", [](samples& s) { s.out.add(make_column<int>(s.exec, {1, std::nullopt, 3})); }},
      {"copy a column",
       [](samples& s) { s.out.add(copy_to(s.exec, copy_to_host(s.exec, s.indices.view().slice(3, 400)))); }},
      {"concatenate",
       [](samples& s) { s.out.add(concatenate(s.exec, std::array{s.indices.view(), s.indices.view()})); }},
      {"null_count", [](samples& s) { s.out.add(null_count(s.exec, s.indices)); }},
      {"reduce",
       [](samples& s) {
         for (const reduction kind :
              {reduction::sum, reduction::product, reduction::max, reduction::variance})
           s.out.add(static_cast<std::int64_t>(reduce<double>(s.exec, s.indices, kind).value_or(0)));
       }},
      {"reduce many rows",
       [](samples& s) {
         const column many{type_id::int8, s.zeros(70'000), {}, s.exec.memory()};
         s.out.add(reduce<std::int64_t>(s.exec, many, reduction::sum).value_or(-1));
       }},
      {"from_columns",
       [](samples& s) {
         s.out.add(from_columns(s.exec, s.indices, s.indices, s.flags, {null_policy::skip}));
       }},
      {"to_columns", [](samples& s) { s.out.add(to_columns(s.exec, s.narrow).row_indices); }},
      {"to_vector",
       [](samples& s) { s.out.add(to_vector<std::int16_t>(s.exec, s.indices)[1].value_or(-1)); }},
      {"to_arrow and from_arrow", through_arrow},
      {"the test helpers", use_test_helpers},
  };
}

std::vector<operation> host_operations() {
  return {
      {"an Arrow stream", through_an_arrow_stream},
      {"list the devices",
       [](samples& s) { s.out.add(describe_cpu().threads + std::ssize(find_gpus().usable)); }, false},
      {".mtx", [](samples& s) { write_and_read(s, "a.mtx"); }},
      {".mtx.gz", [](samples& s) { write_and_read(s, "a.mtx.gz"); }},
      {".tsv", [](samples& s) { write_only(s, "pairs.tsv"); }},
      {".npy", [](samples& s) { write_only(s, "a.npy"); }},
      {".npz", [](samples& s) { write_and_read(s, "a.npz"); }},
      {"compressed .npz", [](samples& s) { write_and_read(s, "a.npz", {.compress = true}); }},
      {".npz in BSR", write_and_read_blocks},
  };
}

}  // namespace rowmill::test
