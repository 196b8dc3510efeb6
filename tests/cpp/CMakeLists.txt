# The fuzzers, with the CPU's kernels built once more under the sanitizers.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_library(sanitized OBJECT ${kernel_sources} ${vector_sources} ../../src/operator/attributes.cc)
target_link_libraries(sanitized PUBLIC mxdgl_options OpenMP::OpenMP_CXX)
target_compile_definitions(sanitized PRIVATE MXDGL_ISA=baseline MXDGL_VECTOR_BYTES=16)
target_compile_options(sanitized PUBLIC -O0 -g1 ${sanitizers})
target_link_options(sanitized PUBLIC ${sanitizers})
target_precompile_headers(sanitized PRIVATE ${common_headers})
add_custom_target(fuzz)
foreach(name fuzz_attributes fuzz_kernels)
  add_executable(${name} ${name}.cc ${wide_vector_objects})
  target_link_libraries(${name} PRIVATE sanitized)
  add_custom_target(run_${name} COMMAND ${name})
  add_dependencies(fuzz run_${name})
endforeach()

# Two more plugins from the objects that are already built: one that tests/gpu runs on a stand-in
# for a GPU, and one that shows that nvcc takes the same sources.

add_library(stand_in_gpu SHARED stand_in/blocks.cc stand_in/memory.cc stand_in/driver.cc
  stand_in/cublas.cc)
target_include_directories(stand_in_gpu SYSTEM PUBLIC stand_in)
target_link_libraries(stand_in_gpu PRIVATE mxdgl_options)

# The CUDA sources as they are, compiled as C++.
set(stand_in_sources)
foreach(source ${cuda_sources})
  get_filename_component(stem "${source}" NAME_WE)
  file(CONFIGURE OUTPUT ${stem}.cc CONTENT "#include \"${source}\"\n")
  list(APPEND stand_in_sources "${CMAKE_CURRENT_BINARY_DIR}/${stem}.cc")
endforeach()
add_plugin(mxdgl_stand_in ${stand_in_sources})
target_link_libraries(mxdgl_stand_in PRIVATE stand_in_gpu)
target_precompile_headers(mxdgl_stand_in PRIVATE ${common_headers})
# C++20 warns where a lambda captures `this`, which on a GPU would point to the host. A misaligned
# load would fault there too.
set_target_properties(mxdgl_stand_in PROPERTIES CXX_STANDARD 20)
target_compile_options(mxdgl_stand_in PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas
  -fsanitize=alignment -fsanitize-undefined-trap-on-error)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  include(MxdglCuda)
  # It is never run, so optimising it would only take time.
  set(CMAKE_CUDA_FLAGS_RELEASE "")
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    set(CMAKE_CUDA_FLAGS_RELEASE --Ofast-compile=max)
  endif()
  add_cuda_plugin(mxdgl_cuda)
else()
  add_custom_target(mxdgl_cuda COMMAND "${CMAKE_COMMAND}" -E echo "No nvcc, so nothing is compiled.")
endif()
