# Enables CUDA, and defines add_cuda_plugin(name).

# CMake 3.18 does not read CUDAARCHS itself.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "The GPUs to compile for")
endif()
# Every toolkit from 11.2 to 13 knows these. Later GPUs compile the PTX of the last as they load it.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80" CACHE STRING "The GPUs to compile for")
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 11.2)
  message(FATAL_ERROR "mxdgl needs CUDA 11.2 or later, found ${CMAKE_CUDA_COMPILER_VERSION}")
endif()

# The CUDA runtime is linked statically, so it need not be the version that MXNet uses.
function(add_cuda_plugin name)
  add_plugin(${name} ${cuda_sources})
  set_target_properties(${name} PROPERTIES
    CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON CUDA_RUNTIME_LIBRARY Static)
  target_compile_options(${name} PRIVATE --extended-lambda -Xcompiler=-Wall,-Wextra)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    # Older compilers take an OnCuda, whose constructor does its work, for an unused variable.
    target_compile_options(${name} PRIVATE -Xcudafe=--diag_suppress=177)
  endif()
  if(MXDGL_WERROR)
    target_compile_options(${name} PRIVATE -Werror=all-warnings -Xcompiler=-Werror)
  endif()
endfunction()
