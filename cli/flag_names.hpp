// The library names options as C++ does. Its refusals are passed on in the command line's words.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <string>

namespace rowmill::cli {

/// `type` is the operands'. The message must name no file.
std::string with_flag_names(std::string message, const multiply_options& options, type_id type);

}  // namespace rowmill::cli
