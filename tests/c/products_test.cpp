#include <stdexcept>
#include <thread>
#include <vector>

#include "c/fixture.hpp"

namespace rowmill::test {
namespace {

class c_products : public c_interface {
 protected:
  rowmill_status try_product(const rowmill_csr* a, const rowmill_csr* b,
                             const rowmill_multiply_options* options) {
    return rowmill_multiply(executor(), a, b, options, &c_, nullptr);
  }

  host_matrix product(const host_matrix& a, const host_matrix& b, const rowmill_multiply_options* options) {
    EXPECT_TRUE(succeeds(try_product(given(a), given(b), options)));
    return taken(c_);
  }

  rowmill_multiply_options options_ = sized<rowmill_multiply_options>();
};
ROWMILL_TEST_ON_EACH_EXECUTOR(c_products);

TEST_P(c_products, give_the_references_bits_for_every_type) {
  for (const type_id value_type : value_types) {
    for (const type_id column_type : column_types) {
      const host_matrix a = with_column_type(with_random_values(a_, value_type), column_type);
      const host_matrix b = with_random_values(b_, value_type);
      EXPECT_TRUE(same_bits(product(a, b, nullptr), expected_product(a, b)));
    }
  }
}

TEST_P(c_products, pass_each_option_on) {
  host_matrix a = with_random_values(a_, type_id::complex128);
  host_matrix b = with_random_values(b_, type_id::complex128);
  const any_csr d = upload(exec(), d_);
  const auto expect_as = [&](const multiply_options& same) {
    const host_matrix found = product(a, b, &options_);
    EXPECT_TRUE(same_bits(found, product_on(exec(), a, b, same)));
    EXPECT_FALSE(same_bits(found, expected_product(a, b))) << "the option changes nothing here";
    options_ = sized<rowmill_multiply_options>();
  };
  options_.transpose_a = 1;
  expect_as({.transpose_a = true});
  options_.transpose_b = -1;
  expect_as({.transpose_b = true});
  options_.conjugate_a = 1;
  expect_as({.conjugate_a = true});
  options_.conjugate_b = 1;
  expect_as({.conjugate_b = true});
  options_.alpha = rowmill_complex(2, 3);
  expect_as({.alpha = std::complex{2.0, 3.0}});

  a = with_random_values(a_, type_id::int64);
  b = with_random_values(b_, type_id::int64);
  options_.alpha = rowmill_integer(-3);
  expect_as({.alpha = -3});
  a = b = identity(3, type_id::int64);
  options_.alpha = rowmill_integer(INT64_MAX - 2);
  expect_as({.alpha = INT64_MAX - 2});

  a = a_;
  b = b_;
  options_.alpha = rowmill_real(0);
  expect_as({.alpha = 0});
  options_.add = given(d_);
  expect_as({.add = d});
  options_.add = given(d_);
  options_.beta = rowmill_real(0.5);
  expect_as({.beta = 0.5, .add = d});
  options_.mask = given(d_);
  expect_as({.mask = d});
  options_.mask = given(d_);
  options_.complement_mask = 1;
  expect_as({.mask = d, .complement_mask = true});
  options_.semiring = ROWMILL_SEMIRING_MIN_PLUS;
  expect_as({.semiring = semiring_kind::min_plus});
  options_.semiring = ROWMILL_SEMIRING_MAX_TIMES;
  expect_as({.semiring = semiring_kind::max_times});
  options_.semiring = ROWMILL_SEMIRING_PLUS_PAIR;
  expect_as({.semiring = semiring_kind::plus_pair});
  options_.drop_diagonal = 1;
  expect_as({.drop_diagonal = true});
  options_.threshold = rowmill_real(0);
  expect_as({.threshold = 0});
  options_.top_k = 2;
  expect_as({.top_k = 2});
  options_.triangle = ROWMILL_TRIANGLE_LOWER;
  expect_as({.triangle = triangle_kind::lower});
  options_.score = ROWMILL_SCORE_PEARSON;
  expect_as({.score = score_kind::pearson});
  options_.threshold = rowmill_real(0.5);
  options_.relative_to = ROWMILL_MEASURE_SUM;
  options_.per = ROWMILL_AXIS_COLUMN;
  expect_as({.threshold = 0.5, .relative_to = measure_kind::sum, .per = axis_kind::column});

  // A program that was built before the struct grew has other things there.
  options_.triangle = options_.score = options_.relative_to = options_.per = -1;
  options_.struct_size = offsetof(rowmill_multiply_options, triangle);
  EXPECT_TRUE(same_bits(product(a, b, &options_), expected_product(a, b)));
  options_ = sized<rowmill_multiply_options>();

  a = from_rows(2, {{{0, 1}, {1, 1}}});
  b = from_rows(1, {{{0, 1}}, {{0, -1}}});
  options_.drop_zeros = 1;
  expect_as({.drop_zeros = true});
}

TEST_P(c_products, multiply_graphs) {
  rowmill_csr* graph = given(a_);
  graph->values = nullptr;
  graph->value_type = ROWMILL_TYPE_NONE;
  options_.semiring = ROWMILL_SEMIRING_PATTERN;
  ASSERT_TRUE(succeeds(try_product(graph, graph, &options_)));
  EXPECT_EQ(view_of(c_).nnz, expected_product(a_, a_).nnz());
  EXPECT_EQ(view_of(c_).value_type, ROWMILL_TYPE_NONE);
  EXPECT_EQ(rowmill_matrix_values(c_), nullptr);
  rowmill_matrix_destroy(c_);
}

TEST_P(c_products, report_sizes) {
  product_size expected;
  product_on(exec(), a_, b_, {}, &expected);
  auto formed = sized<rowmill_product_size>();
  auto estimated = formed;
  ASSERT_TRUE(succeeds(rowmill_multiply(executor(), given(a_), given(b_), nullptr, &c_, &formed)));
  rowmill_matrix_destroy(c_);
  ASSERT_TRUE(succeeds(rowmill_estimate(executor(), given(a_), given(b_), nullptr, &estimated)));
  for (const auto& size : {formed, estimated}) {
    EXPECT_THAT(size,
                testing::FieldsAre(sizeof size, 40, 40, expected.nnz, expected.products, expected.bytes, 0));
  }
  options_.drop_zeros = 1;
  ASSERT_TRUE(succeeds(rowmill_estimate(executor(), given(a_), given(b_), &options_, &estimated)));
  EXPECT_EQ(estimated.upper_bound, 1);
}

TEST_P(c_products, take_null_arrays_where_they_are_empty) {
  for (const rowmill_type offset_type : {ROWMILL_TYPE_I32, ROWMILL_TYPE_I64}) {
    rowmill_csr empty = *given(a_);
    empty.nnz = 0;
    empty.offsets = empty.columns = empty.values = nullptr;
    empty.offset_type = offset_type;
    options_.add = &empty;
    ASSERT_TRUE(succeeds(try_product(&empty, given(b_), &options_)));
    EXPECT_TRUE(same_bits(taken(c_), from_rows(40, row_entries(40))));
  }
}

struct gathered_rows {
  any_executor exec;
  std::int64_t rows = 0;
  std::vector<std::int64_t> columns{};

  static int receive(void* context, std::int64_t first_row, const rowmill_csr* block) {
    auto& [exec, rows, columns] = *static_cast<gathered_rows*>(context);
    EXPECT_EQ(first_row, rows);
    rows += block->rows;
    for (const std::int64_t column : download(exec, from_c(*block)).columns) columns.push_back(column);
    return 1;
  }
};

TEST_P(c_products, come_in_blocks) {
  gathered_rows all{exec()};
  ASSERT_TRUE(succeeds(
      rowmill_multiply_in_blocks(executor(), given(a_), given(b_), nullptr, all.receive, &all, nullptr)));
  EXPECT_EQ(all.rows, 40);
  EXPECT_EQ(all.columns, expected_product(a_, b_).columns);

  const auto stop = [](void*, std::int64_t, const rowmill_csr*) { return 0; };
  EXPECT_TRUE(
      fails(rowmill_multiply_in_blocks(executor(), given(a_), given(b_), nullptr, stop, nullptr, nullptr),
            ROWMILL_CANCELLED, "the receiver stopped"));
}

TEST_P(c_products, hand_a_program_of_the_first_release_blocks_that_it_can_copy) {
  rowmill_csr* a = given(a_);
  a->struct_size = offsetof(rowmill_csr, block_height);
  a->block_height = a->block_width = a->summed.found = -1;  // Its neighbours in that program.
  const auto receive = [](void* operand, std::int64_t /*first_row*/, const rowmill_csr* block) {
    return block->struct_size == static_cast<rowmill_csr*>(operand)->struct_size ? 1 : 0;
  };
  EXPECT_TRUE(succeeds(rowmill_multiply_in_blocks(executor(), a, a, nullptr, receive, a, nullptr)));
}

TEST_P(c_products, never_wrap_an_integer) {
  const rowmill_csr* large = given(from_rows(1, {{{0, 4e9}}}, type_id::int64));
  EXPECT_TRUE(fails(try_product(large, large, nullptr), ROWMILL_OVERFLOW, "row 0"));
  const rowmill_csr* twice = given(from_rows(1, {{{0, 0x1p62}, {0, 0x1p62}}}, type_id::int64));
  rowmill_prepared_matrix* none = nullptr;
  EXPECT_EQ(rowmill_prepared_matrix_create(executor(), twice, ROWMILL_REPEATS_SUM, &none), ROWMILL_OVERFLOW);
  EXPECT_EQ(rowmill_matrix_to_csr(executor(), twice, ROWMILL_REPEATS_SUM, &c_), ROWMILL_OVERFLOW);
  EXPECT_EQ(rowmill_matrix_to_bsr(executor(), twice, 1, 1, &c_), ROWMILL_OVERFLOW);
}

TEST_P(c_products, take_repeats_under_min_plus_only_on_the_callers_word) {
  const host_matrix edges = from_rows(3, {{{1, 5}, {1, 3}}, {{2, 1}}, {}});
  const auto path = [](double length) { return from_rows(3, {{{2, length}}, {}, {}}); };
  const rowmill_csr* b = given(from_rows(3, {{}, {{2, 1}}, {}}));
  options_.semiring = ROWMILL_SEMIRING_MIN_PLUS;
  const auto is_refused = [&](const rowmill_csr* a) {
    return fails(try_product(a, b, &options_), ROWMILL_INVALID_ARGUMENT, "row 0, column 1");
  };
  EXPECT_TRUE(is_refused(given(edges)));

  // Each call that sums them unasked remembers it, and so does each copy.
  const rowmill_csr* summed = prepared(given(edges));
  EXPECT_THAT(summed->summed, testing::FieldsAre(1, 0, 1));
  EXPECT_TRUE(is_refused(summed));
  const rowmill_csr* on_host = kept(rowmill_matrix_copy_to_host(executor(), summed, &c_));
  EXPECT_TRUE(is_refused(kept(rowmill_matrix_copy_to(executor(), on_host, &c_))));
  const rowmill_csr* blocks = kept(rowmill_matrix_to_bsr(executor(), given(edges), 3, 1, &c_));
  blocks = kept(rowmill_matrix_copy_to(executor(), blocks, &c_));
  EXPECT_TRUE(is_refused(prepared(kept(rowmill_matrix_to_csr(executor(), blocks, 0, &c_)))));

  for (const auto& [repeats, length] :
       {std::pair{ROWMILL_REPEATS_SUM, 9}, {ROWMILL_REPEATS_MIN, 4}, {ROWMILL_REPEATS_MAX, 6}}) {
    options_.repeats = ROWMILL_REPEATS_UNSPECIFIED;
    ASSERT_TRUE(succeeds(try_product(prepared(given(edges), repeats), b, &options_)));
    EXPECT_TRUE(same_bits(taken(c_), path(length)));
    options_.repeats = repeats;
    ASSERT_TRUE(succeeds(try_product(given(edges), b, &options_)));
    EXPECT_TRUE(same_bits(taken(c_), path(length)));
  }
  EXPECT_TRUE(is_refused(summed)) << "their maximum is gone";
}

TEST_P(c_products, form_the_triple_product_with_and_without_r) {
  const host_matrix inner = expected_product(a_, b_);
  for (const rowmill_csr* r : {given(d_), static_cast<rowmill_csr*>(nullptr)}) {
    const host_matrix expected = expected_product(r != nullptr ? d_ : reference_transpose(b_), inner);
    ASSERT_TRUE(succeeds(rowmill_triple_product(executor(), r, given(a_), given(b_), nullptr, &c_, nullptr)));
    EXPECT_TRUE(same_bits(taken(c_), expected));
    gathered_rows all{exec()};
    ASSERT_TRUE(succeeds(rowmill_triple_product_in_blocks(executor(), r, given(a_), given(b_), nullptr,
                                                          all.receive, &all, nullptr)));
    EXPECT_EQ(all.columns, expected.columns);
  }
}

TEST_P(c_products, report_progress_and_stop) {
  double last = -1;
  options_.progress_context = &last;
  options_.progress = [](void* context, double done) {
    *static_cast<double*>(context) = done;
    return 1;
  };
  product(a_, b_, &options_);
  EXPECT_EQ(last, 1);
  options_.progress = [](void*, double) { return 0; };
  EXPECT_TRUE(fails(try_product(given(a_), given(b_), &options_), ROWMILL_CANCELLED, "cancelled"));
  options_.progress = [](void*, double) -> int { throw std::logic_error{"from a callback"}; };
  EXPECT_TRUE(fails(try_product(given(a_), given(b_), &options_), ROWMILL_INTERNAL_ERROR, "from a callback"));
}

TEST_P(c_products, name_the_cause_of_a_failure_and_give_no_result) {
  const rowmill_csr* good = given(a_);
  const auto refuses = [&](const rowmill_csr* a, rowmill_status status, const char* words) {
    c_ = reinterpret_cast<rowmill_matrix*>(this);
    EXPECT_TRUE(fails(try_product(a, good, &options_), status, words));
    EXPECT_EQ(c_, nullptr);
    options_ = sized<rowmill_multiply_options>();
  };
  const auto changed = [&](auto rowmill_csr::* field, auto value) {
    rowmill_csr* copy = given(a_);
    copy->*field = value;
    return copy;
  };
  refuses(nullptr, ROWMILL_INVALID_ARGUMENT, "A is null");
  refuses(given(identity(3)), ROWMILL_INVALID_ARGUMENT, "cannot multiply 3 x 3 by 40 x 40");
  refuses(given(from_rows(40, {{{40, 1}}})), ROWMILL_INVALID_MATRIX, "outside the 40 columns");
  refuses(changed(&rowmill_csr::offsets, nullptr), ROWMILL_INVALID_MATRIX, "offsets is null");
  refuses(changed(&rowmill_csr::value_type, ROWMILL_TYPE_F32), ROWMILL_INVALID_TYPE, "A has f32 values");
  refuses(changed(&rowmill_csr::value_type, 7), ROWMILL_INVALID_TYPE, "no type number 7");
  refuses(changed(&rowmill_csr::memory, 2), ROWMILL_INVALID_ARGUMENT, "no memory number 2");
  refuses(changed(&rowmill_csr::memory, 1 - good->memory), ROWMILL_INVALID_ARGUMENT, "but the executor is");
  refuses(changed(&rowmill_csr::known, -1), ROWMILL_INVALID_ARGUMENT, "no structure number -1");
  refuses(changed(&rowmill_csr::reserved, 1), ROWMILL_INVALID_ARGUMENT, "reserved");
  refuses(changed(&rowmill_csr::struct_size, 0), ROWMILL_INVALID_ARGUMENT, "struct_size of A is 0");
  options_.struct_size = sizeof(void*);
  refuses(good, ROWMILL_INVALID_ARGUMENT, "struct_size of the options is 8");
  options_.alpha.real = 2;
  refuses(good, ROWMILL_INVALID_ARGUMENT, "the fields of alpha do not match its type");
  options_.semiring = 99;
  refuses(good, ROWMILL_INVALID_ARGUMENT, "no semiring number 99");
  options_.top_k = -1;
  refuses(good, ROWMILL_INVALID_ARGUMENT, "top_k");
  options_.memory_limit = 1;
  refuses(good, ROWMILL_OUT_OF_MEMORY, "would do");
  EXPECT_TRUE(fails(rowmill_multiply(nullptr, good, good, nullptr, &c_, nullptr), ROWMILL_INVALID_ARGUMENT,
                    "the executor is null"));
  EXPECT_TRUE(fails(rowmill_multiply(executor(), good, good, nullptr, nullptr, nullptr),
                    ROWMILL_INVALID_ARGUMENT, "result is null"));
  std::thread{[] { EXPECT_STREQ(rowmill_last_error(), ""); }}.join();
}

TEST_P(c_products, say_which_words_of_an_error_are_names) {
  const auto names = [] {
    std::vector<std::string> all;
    auto field = sized<rowmill_error_field>();
    while (rowmill_last_error_field(static_cast<int>(all.size()), &field) != 0) {
      all.push_back(std::string{rowmill_last_error() + field.begin, field.size} + ":" + field.option + "," +
                    field.choice + "," + field.operand);
    }
    return all;
  };
  const rowmill_csr* a = given(a_);
  options_.semiring = ROWMILL_SEMIRING_MIN_PLUS;
  options_.alpha = rowmill_real(2);
  ASSERT_NE(try_product(a, a, &options_), ROWMILL_OK);
  EXPECT_THAT(names(), testing::IsSupersetOf({"alpha:alpha,,", "min_plus:semiring,min_plus,"}));
  ASSERT_NE(try_product(a, given(identity(3)), nullptr), ROWMILL_OK);
  EXPECT_THAT(names(), testing::ElementsAre("A:,,A", "B:,,B"));
  ASSERT_NE(rowmill_fence(nullptr), ROWMILL_OK);
  EXPECT_THAT(names(), testing::IsEmpty());
}

template <class Struct>
struct grown {
  Struct known{};
  std::int64_t later = 0;

  grown() { known.struct_size = sizeof(grown); }
};

TEST_P(c_products, take_the_structs_of_a_newer_header_unless_a_new_field_is_set) {
  grown<rowmill_multiply_options> options;
  grown<rowmill_product_size> size;
  size.later = 5;
  ASSERT_TRUE(succeeds(rowmill_estimate(executor(), given(a_), given(b_), &options.known, &size.known)));
  EXPECT_EQ(size.known.struct_size, sizeof size);
  EXPECT_EQ(size.known.rows, 40);
  EXPECT_EQ(size.later, 0);
  options.later = 1;
  EXPECT_TRUE(
      fails(try_product(given(a_), given(b_), &options.known), ROWMILL_INVALID_ARGUMENT, "does not know"));
}

// Programs that were compiled against the first release pass these sizes. A struct that grows must go on
// taking them.
static_assert(sizeof(rowmill_device_info) == 40 && sizeof(rowmill_allocator) == 48 &&
              sizeof(rowmill_executor_options) == 40 && offsetof(rowmill_csr, block_height) == 80 &&
              offsetof(rowmill_multiply_options, triangle) == 184 && sizeof(rowmill_product_size) == 56 &&
              sizeof(rowmill_run_options) == 80);

}  // namespace
}  // namespace rowmill::test
