// The commands, and what each is told. They print their results and throw their errors.
#pragma once

#include <rowmill/core/devices.hpp>
#include <rowmill/core/types.hpp>
#include <rowmill/sparse/multiply_options.hpp>
#include <rowmill/sparse/neighbours.hpp>

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reading_flags.hpp"

namespace rowmill::cli {

/// Of `nearest` and `within`. The rest is in the options of a product of the queries and the transposed data.
struct search_arguments {
  metric_kind metric = metric_kind::euclidean;
  double radius = 0;
};

/// Each command reads the fields of its own flags.
struct arguments {
  std::string input;
  std::vector<std::string> factors;
  bool is_triple = false;
  std::optional<std::string> add;
  std::optional<std::string> mask;
  std::optional<std::string> allow;
  std::optional<std::string> row_scale;
  std::optional<std::string> column_scale;
  bool is_search = false;
  search_arguments search;
  std::optional<std::string> output;
  device_choice device = device_choice::any;
  std::size_t gpu_memory = 0;  ///< 0 for what is free there.
  int threads = 0;
  type_id type = type_id::none;
  bool drop_values = false;  ///< No flag: set for a file whose values go unused.
  reading_choices reading;
  multiply_options product;  ///< Without matrices and vectors. The readers take its `repeats` too.
  bool dry_run = false;
  bool compress = false;
  bool json = false;
  std::vector<std::string> program_words;  ///< Of `run`: a program, and its arguments.
  bool report = false;
};

void run_multiply(const arguments& given);
void run_triple(const arguments& given);
void run_search(const arguments& given);
void run_info(const arguments& given);
void run_convert(const arguments& given);
void run_spy(const arguments& given);
void run_program(const arguments& given);
void run_devices(const arguments& given);

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_usage = 2;

struct switch_flag {
  const char* name;
  bool* given;
  const char* help;
};

/// One of the commands that arguments.cpp has the flags of.
struct command {
  const char* name;
  std::function<void(const arguments&)> run;
  const char* examples = "";
  std::vector<std::pair<const char*, const char*>>
      own_help{};                        ///< For arguments that differ in this program.
  std::vector<switch_flag> own_flags{};  ///< That only this program has.
};

struct program {
  const char* name;
  const char* summary;
  const char* example;
  std::vector<command> commands;
  bool is_silent = false;  ///< Another process prints the help and the mistakes.
};

/// Runs the command that the words name, or prints the help, the mistake or the error. Returns the exit code.
int parse_and_run(const program& offered, int count, const char* const* words);

}  // namespace rowmill::cli
