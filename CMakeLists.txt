cmake_minimum_required(VERSION 3.18)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(mxdgl VERSION ${version} LANGUAGES CXX)

option(MXDGL_CUDA "Build the CUDA kernels" OFF)
option(MXDGL_WERROR "Treat compiler warnings as errors" OFF)
option(MXDGL_TESTS "Add the targets of tests/cpp, which are built only on request" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(MXNetExtension REQUIRED)
find_package(OpenMP REQUIRED)

add_library(mxdgl_options INTERFACE)
target_include_directories(mxdgl_options INTERFACE src)
target_compile_options(mxdgl_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-fno-math-errno;-fno-semantic-interposition>"
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${MXDGL_WERROR}>>:-Werror>)

# Parsing these takes most of the time for most files.
set(common_headers <algorithm> <functional> <memory> <optional> <sstream> <unordered_map> <vector>)

# The kernels know nothing of MXNet. They enter themselves as they load, so no archive would do.
file(GLOB kernel_sources CONFIGURE_DEPENDS src/kernel/*/*.cc src/kernel/*/cpu/*.cc)
add_library(mxdgl_kernels OBJECT ${kernel_sources})
target_link_libraries(mxdgl_kernels PUBLIC mxdgl_options PRIVATE OpenMP::OpenMP_CXX)
target_precompile_headers(mxdgl_kernels PRIVATE ${common_headers})

# The vector code is built once per instruction set, and core/cpu/isa.cc picks at run time.
file(GLOB vector_sources CONFIGURE_DEPENDS src/kernel/*/cpu/vector/*.cc)
function(add_instruction_set name vector_bytes)
  add_library(mxdgl_${name} OBJECT ${vector_sources})
  target_link_libraries(mxdgl_${name} PRIVATE mxdgl_options)
  target_compile_definitions(mxdgl_${name} PRIVATE
    MXDGL_ISA=${name} MXDGL_VECTOR_BYTES=${vector_bytes})
  # The code is vectorised and unrolled by hand: -O3 would only add to the build time.
  target_compile_options(mxdgl_${name} PRIVATE
    $<$<CONFIG:Release>:-O2> -ffp-contract=fast -fno-trapping-math ${ARGN})
  target_sources(mxdgl_kernels INTERFACE $<TARGET_OBJECTS:mxdgl_${name}>)
endfunction()

add_instruction_set(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_flags -mavx2 -mfma -mf16c)
  add_instruction_set(avx2 32 ${avx2_flags})
  add_instruction_set(avx512 64 ${avx2_flags} -mavx512f -mavx512dq -mavx512vl -mavx512bw)
  set(wide_vector_objects $<TARGET_OBJECTS:mxdgl_avx2> $<TARGET_OBJECTS:mxdgl_avx512>)
endif()

# MXNet's half of the extension interface. src/operator/mxnet/errors.h explains the renaming.
add_library(mxnet_extension OBJECT "${MXNetExtension_SOURCE}")
target_include_directories(mxnet_extension SYSTEM PUBLIC "${MXNetExtension_INCLUDE_DIR}")
target_compile_definitions(mxnet_extension PRIVATE _msgSize=unused_msgSize _msgGet=unused_msgGet)
target_compile_options(mxnet_extension PRIVATE -w $<$<CONFIG:Release>:-O1>)

file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS src/operator/*.cc)
add_library(mxdgl_operators OBJECT ${operator_sources})
target_link_libraries(mxdgl_operators PRIVATE mxdgl_options mxnet_extension)
target_precompile_headers(mxdgl_operators PRIVATE ${common_headers})
target_compile_definitions(mxdgl_operators PRIVATE MXDGL_VERSION="${PROJECT_VERSION}")
target_compile_options(mxdgl_operators PRIVATE $<$<CONFIG:Release>:-O2>)

# Nothing links to libmxnet, so one binary serves its CPU, CUDA and source builds. Plugins differ
# only in the sources that they get for the GPU.
function(add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE mxdgl_operators mxdgl_kernels mxnet_extension ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE
    "LINKER:--no-undefined,--version-script=${PROJECT_SOURCE_DIR}/src/operator/mxnet/exports.map")
endfunction()

file(GLOB cuda_sources CONFIGURE_DEPENDS src/kernel/*/cuda/*.cu)
if(MXDGL_CUDA)
  include(MxdglCuda)
  add_cuda_plugin(mxdgl)
else()
  add_plugin(mxdgl src/kernel/core/cuda/absent.cc)
endif()

if(MXDGL_TESTS)
  add_subdirectory(tests/cpp EXCLUDE_FROM_ALL)
endif()

if(SKBUILD)
  install(TARGETS mxdgl DESTINATION mxdgl)
else()
  install(TARGETS mxdgl DESTINATION lib)
endif()
