#include "matching.hpp"

#include <rowmill/io/detail/words.hpp>

#include <algorithm>
#include <utility>

#include "vectors.hpp"
#include "wording.hpp"

namespace rowmill::cli {
namespace {

struct named_axis : labelled_axis {
  std::string name;

  [[nodiscard]] named_axis flipped() const { return {other(), name}; }
  [[nodiscard]] std::string shown() const { return (is_columns ? "the columns of " : "the rows of ") + name; }
  [[nodiscard]] bool is_of_table() const {
    return ids().kind == id_kind::indices || ids().kind == id_kind::labels;
  }
};

class matcher {
 public:
  matcher(named_matrices& files, const arguments& given, std::vector<std::string>& remarks)
      : cpu_{.threads = given.threads}, files_{files}, given_{given}, remarks_{remarks} {}

  result_ids match() && {
    const multiply_options& options = given_.product;
    std::vector<named_axis> chain;  // Each factor's rows, as it is multiplied.
    if (given_.is_triple && given_.factors.size() == 2) chain.push_back(rows_of(given_.factors.back(), true));
    for (std::size_t at = 0; at < given_.factors.size(); ++at)
      chain.push_back(rows_of(given_.factors[at], at == 0 ? options.transpose_a : options.transpose_b));
    const named_axis rows = chain.front();
    const named_axis cols = chain.back().flipped();

    for (std::size_t at = 1; at < chain.size(); ++at) {
      const named_axis left = chain[at - 1].flipped();
      if (const id_overlap found = pair(left, chain[at]); found.is_disjoint())
        fail_disjoint(left, chain[at], found, transposes_that_match(left, chain[at]));
    }
    if (given_.add) pair_with_result(*given_.add, rows, cols, false);
    if (given_.mask) pair_with_result(*given_.mask, rows, cols, !options.complement_mask);
    for (const vector_option& each : vector_options) {
      const auto& name = given_.*each.file;
      if (!name) continue;
      const named_axis& ours = each.is_by_row ? rows : cols;
      const named_axis theirs = rows_of(*name, is_one_row(each, *name, files_.at(*name).matrix));
      const id_overlap found = pair(ours, theirs);
      if (found.is_disjoint()) fail_disjoint(ours, theirs, found, "");
      if (given_.is_search) require_no_new_points(ours, theirs, found);
    }
    // The diagonal is where a row and a column have one label.
    const bool has_diagonal = options.drop_diagonal || options.triangle != triangle_kind::both;
    if (has_diagonal && (rows.ids().has_labels() || cols.ids().has_labels()))
      pairs_.emplace_back(&rows.ids(), &cols.ids());

    const bool tables_give_inner_size = rows.flipped().is_of_table() && chain[1].is_of_table();
    std::vector<labelled_matrix*> matrices;
    for (auto& [name, file] : files_) matrices.push_back(&file);
    match_ids(cpu_, matrices, pairs_);
    if (options.score == score_kind::pearson && tables_give_inner_size)
      require_known_length(rows.flipped(), chain[1], "Pearson's score");
    if (given_.is_search) {
      for (const named_axis& points : {cols, rows}) {
        if (points.is_of_table()) require_known_length(points, points, "the search");
      }
    }
    return {&rows.ids(), &cols.ids()};
  }

 private:
  [[nodiscard]] named_axis rows_of(const std::string& name, bool transposed = false) const {
    return {{&files_.at(name), transposed}, name};
  }

  [[nodiscard]] const table_options& flags_of(const named_axis& axis) const {
    return given_.reading.files.at(axis.name).table;
  }

  id_overlap pair(const named_axis& left, const named_axis& right) {
    pairs_.emplace_back(&left.ids(), &right.ids());
    for (const auto& [table, plain] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
      if (table->ids().kind != id_kind::indices || plain->ids().kind != id_kind::positions) continue;
      remarks_.push_back(fmt::format("id {} of {} is the first of {}", table->ids().counts_from_one ? 1 : 0,
                                     table->name, plain->shown()));
    }
    id_overlap found = compare_ids(cpu_, left, right);
    if (found.shared < std::max(found.left, found.right)) {
      remarks_.push_back(fmt::format("{}, of {} on {} and {} on {}",
                                     show_count(found.shared, "label", "labels"), show_count(found.left),
                                     left.shown(), show_count(found.right), right.shown()));
    }
    return found;
  }

  void pair_with_result(const std::string& name, const named_axis& rows, const named_axis& cols,
                        bool must_meet) {
    for (const auto& [ours, theirs] :
         {std::pair{rows, rows_of(name)}, std::pair{cols, rows_of(name, true)}}) {
      if (const id_overlap found = pair(ours, theirs); must_meet && found.is_disjoint())
        fail_disjoint(ours, theirs, found, "");
    }
  }

  [[nodiscard]] std::string transposes_that_match(const named_axis& left, const named_axis& right) const {
    if (given_.is_triple) return "";
    const auto meet = [&](labelled_axis one, labelled_axis other) {
      return compare_ids(cpu_, one, other).shared > 0;
    };
    const std::string a = given_.product.transpose_a ? "to leave out --transpose-a" : "--transpose-a";
    const std::string b = given_.product.transpose_b ? "to leave out --transpose-b" : "--transpose-b";
    std::string flags = meet(left.other(), right) ? a : "";
    if (meet(left, right.other())) flags += (flags.empty() ? "" : " or ") + b;
    if (flags.empty() && meet(left.other(), right.other())) flags = a + " and " + b;
    return flags.empty() ? "" : " (did you mean " + flags + "?)";
  }

  [[noreturn]] static void fail_disjoint(const named_axis& left, const named_axis& right,
                                         const id_overlap& found, const std::string& advice) {
    detail::fail(error_kind::invalid_argument, left.shown(), ", such as ", io::in_quotes(found.left_example),
                 ", and ", right.shown(), ", such as ", io::in_quotes(found.right_example),
                 ", have no label in common",
                 advice.empty() ? ": labels match only if they are spelled alike" : advice);
  }

  /// An id that only the vector has would become a point at the origin.
  static void require_no_new_points(const named_axis& points, const named_axis& vector,
                                    const id_overlap& found) {
    const auto size = [](const named_axis& axis) {
      const any_csr_view matrix = axis.file->matrix;
      return axis.is_columns ? matrix.cols : matrix.rows;
    };
    const std::int64_t more = found.right > 0 ? found.right - found.shared : size(vector) - size(points);
    if (more <= 0) return;
    detail::fail(error_kind::invalid_argument, vector.name, " has ", show_count(more, "id", "ids"), " that ",
                 points.shown(), " lack: remove those, or give them entries there");
  }

  /// A correlation counts the zeros too, and a point of zeros can be a neighbour. So it matters whether an id
  /// that has no entry stands for a line.
  void require_known_length(const named_axis& left, const named_axis& right, std::string_view counter) const {
    const bool has_indices = left.ids().kind == id_kind::indices;
    const bool is_edge_list = left.file->is_edge_list || right.file->is_edge_list;
    const auto is_settled = [&](const named_axis& axis) {
      return has_indices ? flags_of(axis).ids != table_ids::inferred
                         : !axis.file->is_edge_list || flags_of(axis).graph != table_graph::inferred;
    };
    if (is_settled(left) && is_settled(right)) return;
    const std::int64_t unused = count_unused_lines(cpu_, left, right);
    if (unused == 0) return;
    const std::string_view nodes =
        "--bipartite if the two columns are different things, such as users and items";
    detail::fail(
        error_kind::invalid_argument, counter, " would count ", show_count(unused, "id", "ids"),
        " that column ", io::in_quotes(left.ids().heading), " of ", left.name, " does not have: pass ",
        has_indices ? fmt::format("--labels to count only those that occur, or --zero-based or --one-based "
                                  "to count all from 0 or from 1{}{}",
                                  is_edge_list ? "; and " : "", is_edge_list ? nodes : "")
                    : fmt::format("{}, or --directed if they are one set of nodes", nodes));
  }

  cpu_executor cpu_;
  named_matrices& files_;
  const arguments& given_;
  std::vector<std::string>& remarks_;
  std::vector<std::pair<const axis_ids*, const axis_ids*>> pairs_;
};

}  // namespace

result_ids match_operands(named_matrices& files, const arguments& given, std::vector<std::string>& remarks) {
  return matcher{files, given, remarks}.match();
}

}  // namespace rowmill::cli
