#include "reading_flags.hpp"

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/io/detail/words.hpp>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "commands.hpp"
#include "vectors.hpp"

namespace rowmill::cli {
namespace {

std::optional<char> delimiter_named(const std::string& word) {
  if (word.empty()) return {};
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "blanks") return ' ';
  if (word.size() == 1) return word.front();
  detail::fail(
      error_kind::invalid_argument, "--delimiter: ", io::in_quotes(word),
      " is not one letter, tab or blanks. For a doubled letter such as ::, give it once and count the empty "
      "fields too: --delimiter : --columns 1,3,5");
}

struct operand_name {
  std::string role;
  std::string* name;
};

std::vector<operand_name> operands_of(arguments& given) {
  if (given.factors.empty()) return {{"the file", &given.input}};
  const std::string_view letters = given.factors.size() == 3 ? "RAP" : given.is_triple ? "AP" : "AB";
  std::vector<operand_name> all;
  for (std::string& name : given.factors) all.push_back({std::string{letters[all.size()]}, &name});
  if (given.add) all.push_back({"D", &*given.add});
  if (given.mask) all.push_back({"the mask", &*given.mask});
  for (const vector_option& each : vector_options) {
    if (given.*each.file) all.push_back({each.flag, &*(given.*each.file)});
  }
  return all;
}

/// If the first two factors are one file, they may share a flag.
void apply_setting(const std::string& setting, const std::vector<reading_choices::use>& uses,
                   const std::vector<operand_name>& operands, std::vector<file_reading>& files) {
  const bool is_shared = files.size() == uses.size() + 1 && files[0].path == files[1].path;
  if (uses.size() != 1 && uses.size() != files.size() && !is_shared) {
    std::string roles;
    for (const operand_name& each : operands) roles += (roles.empty() ? "" : ", ") + each.role;
    detail::fail(error_kind::invalid_argument, setting, " is given ", uses.size(), " times: give it once",
                 files.size() > 1 ? " for all files, or once for each of " + roles : "");
  }
  for (std::size_t place = 0; place < files.size(); ++place) {
    const reading_choices::use& use = uses[uses.size() == 1 ? 0 : is_shared && place > 0 ? place - 1 : place];
    use.flag->apply(files[place], use.value);
  }
}

}  // namespace

const std::vector<reading_flag>& reading_flags() {
  using word = const std::string&;
  using file = file_reading&;
  const auto sets = [](auto member, auto value) { return [=](file to, word) { to.table.*member = value; }; };
  const char* const graph = "--directed, --undirected or --bipartite";
  const char* const ids = "--labels, --zero-based or --one-based";
  const char* const header = "--header or --no-header";
  const char* const decimal = "--decimal-comma or --decimal-point";
  const char* const quotes = "--quotes or --no-quotes";
  static const std::vector<reading_flag> flags{
      {"--columns", "R,C[,V]", "A table's fields, by heading or by number from 1", "--columns",
       [](file to, word list) { to.table.columns = io::fields_between_commas(list); }},
      {"--directed", nullptr, "A table's two fields of ids are one set of nodes", graph,
       sets(&table_options::graph, table_graph::directed)},
      {"--undirected", nullptr, "The same, with its edges mirrored; one that is listed both ways counts once",
       graph, sets(&table_options::graph, table_graph::undirected)},
      {"--bipartite", nullptr, "They are two sets, such as users and items", graph,
       sets(&table_options::graph, table_graph::bipartite)},
      {"--labels", nullptr, "Take a table's ids as labels, even if they are numbers", ids,
       sets(&table_options::ids, table_ids::labels)},
      {"--zero-based", nullptr, "Take numbers as indices from 0 (the default), even in doubt", ids,
       sets(&table_options::ids, table_ids::zero_based)},
      {"--one-based", nullptr, "Take them as indices from 1", ids,
       sets(&table_options::ids, table_ids::one_based)},
      {"--header", nullptr, "A table's first line is headings", header, sets(&table_options::header, true)},
      {"--no-header", nullptr, "It is an entry", header, sets(&table_options::header, false)},
      {"--delimiter", "D", "What lies between a table's fields: one letter, tab or blanks", "--delimiter",
       [](file to, word name) { to.table.delimiter = delimiter_named(name); }},
      {"--decimal-comma", nullptr, "A table's values are written as 1,5", decimal,
       sets(&table_options::decimal_comma, true)},
      {"--decimal-point", nullptr, "As 1.5 (the default)", decimal,
       sets(&table_options::decimal_comma, false)},
      {"--quotes", nullptr, "A table's fields may be in double quotes (the default)", quotes,
       sets(&table_options::quotes, true)},
      {"--no-quotes", nullptr, "Quotes are letters like any other", quotes,
       sets(&table_options::quotes, false)},
      {"--comments", "MARKS", "The letters that begin a table's comments (default: # and %)", "--comments",
       [](file to, word marks) { to.table.comments = marks; }},
      {"--layer", "NAME",
       "The layer of an .h5ad, the genome of Cell Ranger 2's .h5, or the variable of a .mat", "--layer",
       [](file to, word name) { to.layer = name; }},
      {"--member", "NAME", "The file to take from a .zip or a .tar", "--member",
       [](file to, word name) { to.member = name; }},
  };
  return flags;
}

void assign_reading_flags(arguments& given) {
  const std::vector<operand_name> operands = operands_of(given);
  std::vector<file_reading> files;
  files.reserve(operands.size());
  for (const operand_name& each : operands) files.push_back({*each.name});
  for (const auto& [setting, uses] : given.reading.uses) apply_setting(setting, uses, operands, files);

  auto& named = given.reading.files;
  for (std::size_t place = 0; place < files.size(); ++place) {
    const auto same =
        std::ranges::find_if(named, [&](const auto& other) { return other.second == files[place]; });
    std::string& name = *operands[place].name;
    if (same != named.end()) name = same->first;
    if (same != named.end() || named.emplace(name, files[place]).second) continue;
    std::error_code unreadable;  // Reading says why.
    if (name == "-" || std::filesystem::is_other(name, unreadable))
      detail::fail(error_kind::invalid_argument, name,
                   " can be read only once: save it to read it in two ways");
    while (!named.emplace(name += " (" + operands[place].role + ")", files[place]).second) {
    }
  }
}

}  // namespace rowmill::cli
