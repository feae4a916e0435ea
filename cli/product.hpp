// Runs a command's product on the best device, and writes its result: whole, or in blocks if a memory limit
// is set or the whole does not fit.
#pragma once

#include <rowmill/core/devices.hpp>

#include <cstddef>
#include <optional>

#include "commands.hpp"
#include "files.hpp"
#include "operands.hpp"
#include "outcome.hpp"
#include "product_calls.hpp"

namespace rowmill::cli {

/// How a memory limit is shared between the writer and the product.
struct memory_shares {
  int writer_threads = 0;
  std::size_t product_bytes = 0;
};

memory_shares share_memory(const arguments& given);

/// What `--device auto` goes by. It does not start CUDA.
bool is_worth_a_gpu(const product_calls& calls, const arguments& given, const operands& on_host,
                    const result_file* output);

/// `output` is null if nothing is to be written.
outcome run_product(const product_calls& calls, const arguments& given, const operands& on_host,
                    const std::optional<gpu_description>& gpu, result_file* output);

}  // namespace rowmill::cli
