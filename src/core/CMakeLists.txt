rowmill_add_together(core
  bare_memory.cpp buffer.cpp copy.cpp cpu_features.cpp device_choice.cpp error_fields.cpp executor.cpp fp_mode.cpp
  free_memory.cpp host_resource.cpp interruption.cpp launch.cpp memory_checks.cpp page_pool.cpp sizes.cpp
  strided_copy.cpp thread_pool.cpp thread_settings.cpp types.cpp version.cpp)
if(ROWMILL_CUDA)
  rowmill_add_together(core_gpu device_pool.cpp gpu_devices.cpp gpu_runtime.cpp pinned_ring.cpp)
  target_sources(rowmill PRIVATE gpu_mail.cu gpu_probe.cu strided_copy.cu)
  # nvcc tells gpu_probe.cu the architectures, but not which of them come with PTX.
  set(with_ptx ${CMAKE_CUDA_ARCHITECTURES})
  list(FILTER with_ptx INCLUDE REGEX "^[0-9]+(-virtual)?$")
  list(TRANSFORM with_ptx REPLACE -virtual "")
  list(SORT with_ptx COMPARE NATURAL)
  if(with_ptx)
    list(GET with_ptx 0 oldest_ptx)
    set_source_files_properties(gpu_probe.cu TARGET_DIRECTORY rowmill
      PROPERTIES COMPILE_DEFINITIONS ROWMILL_OLDEST_PTX=${oldest_ptx})
  endif()
else()
  target_sources(rowmill PRIVATE gpu_absent.cpp)
endif()
