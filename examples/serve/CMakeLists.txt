cmake_minimum_required(VERSION 3.18)
project(serve LANGUAGES CXX)

# MXNET_DIR is the folder of libmxnet.so and include/, such as the mxnet package of a wheel.
find_library(MXNET_LIBRARY mxnet HINTS "${MXNET_DIR}" REQUIRED)
find_path(MXNET_INCLUDE_DIR mxnet/c_api.h HINTS "${MXNET_DIR}/include" REQUIRED)

add_executable(serve serve.cc)
target_compile_features(serve PRIVATE cxx_std_17)
target_compile_options(serve PRIVATE -Wall -Wextra)
target_include_directories(serve SYSTEM PRIVATE "${MXNET_INCLUDE_DIR}")
target_link_libraries(serve PRIVATE "${MXNET_LIBRARY}")
