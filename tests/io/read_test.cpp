#include <gmock/gmock.h>

#include <rowmill/io/read.hpp>
#include <rowmill/io/write.hpp>

#include <algorithm>
#include <limits>
#include <thread>

#include "files.hpp"
#include "support/errors.hpp"
#include "support/same_bits.hpp"

namespace rowmill::test {
namespace {

using testing::ElementsAre;
using reading = in_a_folder;
using complex_values = std::vector<std::complex<double>>;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A file of several pieces, whose entry i is i at (i % 1000, i / 1000), counting from 0.
std::string long_file(int entries, std::string_view line_end) {
  std::string text = real_market("1000 1000 " + std::to_string(entries)).append(line_end);
  for (int entry = 0; entry < entries; ++entry) {
    text += detail::join(entry % 1000 + 1, " ", entry / 1000 + 1, " ", entry, line_end);
  }
  return text;
}

TEST_F(reading, gives_one_matrix_however_the_file_was_typed) {
  const host_matrix expected = from_rows(3, {{{0, 1.5}, {2, -20}}, {{1, 0.25}}});
  const std::string body = "2 3 3\n1 1 1.5\n2 2 0.25\n1 3 -20\n";
  for (const std::string& text : {
           real_market(body),
           real_market(body).substr(1),
           "\xef\xbb\xbf" + real_market(body),
           "\n \n" + real_market(body) + "\n\n% the end",
           "%% matrixmarket MATRIX Coordinate Double General \n% M\xfcller\n\n" + body,
           market("coordinate real general\r\n2 3 3\r\n1 1 1.5\r\n2 2 0.25\r\n1 3 -20\r\n"),
           market("coordinate real general\r2 3 3\r1 1 1.5\r2 2 0.25\r1 3 -20\r"),
           real_market("\t2\t3 3 % sizes\n 1  1\t+1.5 \n% between\n+2 02 .25 % note\n1 3 -2D+1"),
           real_market("2.0 3.0 3.0\n1.0 1.0 15e-1\n2.000e+00 2 25.E-2\n1 3 -20.\n"),
           real_market("%" + std::string(1'000'000, 'x') + "\n" + body),
           gzipped(real_market(body)),
           gzipped(real_market(body)) + std::string(700, '\0'),
           gzipped(real_market("2 3 3\n1 1 1.")) + gzipped("") + gzipped("5\n2 2 0.25\n1 3 -20\n"),
       }) {
    EXPECT_TRUE(same_bits(load(save(text)), expected)) << text.substr(0, 200);
  }
}

TEST_F(reading, gives_typed_matrices) {
  const auto file = save(market("coordinate integer general\n2 2 2\n2 1 7\n1 2 -3\n"));
  const csr_matrix<double> narrow = read_matrix<double>(file);
  EXPECT_EQ(narrow.values()[0], -3.0);
  EXPECT_EQ(narrow.graph().known(), structure::sorted);
  const auto wide = read_matrix<std::complex<float>, std::int64_t>(cpu_executor{.threads = 1}, file);
  EXPECT_EQ(wide.values()[1], std::complex<float>(7, 0));
  EXPECT_EQ(wide.graph().columns()[0], 1);
}

TEST_F(reading, keeps_the_files_type) {
  const auto type_of = [&](std::string_view rest) { return load(save(market(rest))).value_type(); };
  EXPECT_EQ(type_of("coordinate real general\n1 1 1\n1 1 1\n"), type_id::float64);
  EXPECT_EQ(type_of("coordinate integer general\n1 1 1\n1 1 1\n"), type_id::int64);
  EXPECT_EQ(type_of("coordinate pattern general\n1 1 1\n1 1\n"), type_id::int64);
  EXPECT_EQ(type_of("coordinate complex general\n1 1 1\n1 1 1 0\n"), type_id::complex128);
}

TEST_F(reading, takes_a_trillion_columns) {
  const auto file = save(real_market("1 1000000000000 2\n1 1000000000000 2\n1 5 1\n"));
  EXPECT_TRUE(same_bits(load(file), from_rows(1'000'000'000'000, {{{4, 1}, {999'999'999'999, 2}}})));
  EXPECT_THAT([&] { read_matrix<double>(file); },
              fails_with(error_kind::overflow, "a.mtx:2: 1000000000000 columns need 64-bit"));
}

TEST_F(reading, rounds_a_float_once) {
  // Just above the midpoint of two floats; as a double it is the midpoint, which would round down.
  const auto file = save(real_market("1 1 1\n1 1 1.000000059604644775390625001\n"));
  EXPECT_EQ(read_matrix<float>(file).values()[0], 1 + std::numeric_limits<float>::epsilon());
}

TEST_F(reading, rounds_numbers_past_the_range_of_double) {
  const auto file =
      save(real_market("1 5 5\n1 1 1e-400\n1 2 -1e-99999\n1 3 1e400\n1 4 -1D400\n1 5 3e-324\n"));
  EXPECT_TRUE(same_bits(load(file),
                        from_rows(5, {{{0, 0.0}, {1, -0.0}, {2, infinity}, {3, -infinity}, {4, 5e-324}}})));
  EXPECT_EQ(read_matrix<float>(save(real_market("1 1 1\n1 1 1e-60\n"))).values()[0], 0);
}

TEST_F(reading, reads_whole_numbers_of_any_spelling_and_size) {
  const auto small = save(real_market("1 3 3\n1 1 2.0\n1 2 -1e3\n1 3 9007199254740993\n"));
  EXPECT_THAT(std::get<std::vector<std::int64_t>>(load(small, {.value_type = type_id::int64}).values),
              ElementsAre(2, -1000, 9007199254740993));
  const auto large = save(market("coordinate unsigned-integer general\n1 1 1\n1 1 18446744073709551616\n"));
  EXPECT_EQ(read_matrix<double>(large).values()[0], 0x1p64);
}

TEST_F(reading, mirrors_either_triangle) {
  const host_matrix symmetric = from_rows(3, {{{0, 1}, {1, 2}, {2, 7}}, {{0, 2}}, {{0, 7}}});
  EXPECT_TRUE(same_bits(load(save(market("coordinate real symmetric\n3 3 4\n1 1 1\n1 2 2\n3 1 3\n3 1 4\n"))),
                        symmetric));
  EXPECT_TRUE(same_bits(load(save(market("coordinate real skew-symmetric\n2 2 1\n2 1 5\n"))),
                        from_rows(2, {{{1, -5}}, {{0, 5}}})));
  EXPECT_EQ(
      std::get<complex_values>(load(save(market("coordinate complex hermitian\n2 2 1\n2 1 1 2\n"))).values),
      (complex_values{{1, -2}, {1, 2}}));
}

TEST_F(reading, fills_arrays_column_by_column) {
  const auto values_of = [&](std::string_view rest) {
    return std::get<std::vector<double>>(load(save(market(rest))).values);
  };
  EXPECT_THAT(values_of("array real general\n2 3\n1\n2\n3\n4\n5\n6\n"), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(values_of("array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"),
              ElementsAre(1, 2, 3, 2, 4, 5, 3, 5, 6));
  EXPECT_THAT(values_of("array real skew-symmetric\n3 3\n1\n2\n3\n"),
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
  EXPECT_THAT(values_of("array real general\n0 3\n"), ElementsAre());
}

TEST_F(reading, keeps_the_order_of_pieces_on_any_number_of_threads) {
  constexpr int entries = 100'000;
  row_entries rows(1000);
  std::string array = market("array real general\n1000 100\n");
  for (int entry = 0; entry < entries; ++entry) {
    rows[entry % 1000].emplace_back(entry / 1000, entry);
    array += detail::join(entry, "\n");
  }
  for (const int threads : {1, 2, 7}) {
    for (const std::string& text : {long_file(entries, "\r"), gzipped(long_file(entries, "\r\n"))}) {
      EXPECT_TRUE(same_bits(load(save(text), {}, threads), from_rows(1000, rows)));
    }
    EXPECT_TRUE(same_bits(load(save(array), {}, threads), from_rows(100, rows)));
  }
}

TEST_F(reading, adds_repeats_in_file_order) {
  constexpr int repeats = 100'000;
  std::string text = real_market(detail::join("1 1 ", repeats + 2, "\n1 1 1e17\n"));
  for (int repeat = 0; repeat < repeats; ++repeat) text += "1 1 1\n";  // Each is lost in the large sum.
  text += "1 1 -1e17\n";
  EXPECT_TRUE(same_bits(load(save(gzipped(text)), {}, 7), from_rows(1, {{{0, 0.0}}})));
}

TEST_F(reading, names_the_first_bad_line_of_a_long_file) {
  for (const std::string_view line_end : {"\n", "\r\n", "\r"}) {
    std::string text = long_file(100'000, line_end);
    text.replace(text.find(" 70000"), 2, " x");
    text.replace(text.find(" 99000"), 2, " y");
    EXPECT_THAT([&] { load(save(text), {}, 7); },
                fails_with(error_kind::invalid_file, "a.mtx:70003: value 'x0000'"));
  }
  std::string text = long_file(100'000, "\n");
  text.replace(text.find("100000"), 6, "60000");
  EXPECT_THAT([&] { load(save(text), {}, 7); },
              fails_with(error_kind::invalid_file, "a.mtx:60003: more entries"));
}

TEST_F(reading, reports_progress_on_the_callers_thread_and_can_be_cancelled) {
  write_matrix(path("a.npz"), read_matrix(save(long_file(100'000, "\n"))));
  for (const std::string_view name : {"a.mtx", "a.npz"}) {
    std::vector<double> shares;
    const auto record = [&, caller = std::this_thread::get_id()](double share) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      shares.push_back(share);
      return true;
    };
    load(path(name), {.progress = record}, 3);
    EXPECT_TRUE(std::ranges::is_sorted(shares));
    EXPECT_EQ(shares.back(), 1);
    EXPECT_THAT([&] { load(path(name), {.progress = [](double share) { return share < 0.5; }}); },
                fails_with(error_kind::cancelled, "cancelled"));
  }
}

}  // namespace
}  // namespace rowmill::test
