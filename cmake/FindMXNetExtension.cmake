# Finds the two files of MXNet's extension API, and sets MXNetExtension_INCLUDE_DIR and
# MXNetExtension_SOURCE. They come from MXNET_DIR, or else from the mxnet package that Python finds.

set(MXNET_DIR "" CACHE PATH "A folder that holds include/mxnet/lib_api.h and src/lib_api.cc")

set(mxnet_dir "${MXNET_DIR}")
if(NOT mxnet_dir)
  find_package(Python COMPONENTS Interpreter REQUIRED)
  # find_spec does not import mxnet, which fails under a recent NumPy.
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('mxnet').submodule_search_locations[0])"
    OUTPUT_VARIABLE mxnet_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

if(EXISTS "${mxnet_dir}/include/mxnet/lib_api.h" AND EXISTS "${mxnet_dir}/src/lib_api.cc")
  set(MXNetExtension_INCLUDE_DIR "${mxnet_dir}/include")
  set(MXNetExtension_SOURCE "${mxnet_dir}/src/lib_api.cc")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(MXNetExtension
  REQUIRED_VARS MXNetExtension_INCLUDE_DIR MXNetExtension_SOURCE
  REASON_FAILURE_MESSAGE "Install mxnet 1.9.1 for ${Python_EXECUTABLE}, choose another \
interpreter with -DPython_EXECUTABLE, or set -DMXNET_DIR to an MXNet package or source tree.")
