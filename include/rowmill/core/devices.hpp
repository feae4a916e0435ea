// What this build and this machine can run on.
#pragma once

#include <rowmill/core/executor.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rowmill {

struct cpu_description {
  std::string name;
  int threads = 0;  ///< What a default `cpu_executor` uses.
  vector_level widest_vectors = vector_level::baseline;
};

struct gpu_description {
  int device = 0;
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  std::size_t memory_bytes = 0;
};

struct gpu_survey {
  std::vector<gpu_description> usable;
  std::string reason;  ///< Why none is usable; empty if one is.
};

cpu_description describe_cpu();

/// Looks for GPUs that this build has code for. Having none, no driver or no CUDA is not an error.
gpu_survey find_gpus();

/// "auto", "baseline", "avx2" or "avx512".
std::string_view name_of(vector_level level) noexcept;

}  // namespace rowmill
