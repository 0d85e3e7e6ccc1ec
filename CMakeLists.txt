cmake_minimum_required(VERSION 3.22)
project(gridmapd VERSION 0.1.0 DESCRIPTION "Point clouds in, grid maps out, over HTTP" LANGUAGES C CXX)

set(GRIDMAPD_CUDA AUTO CACHE STRING "Build the GPU backend: ON, OFF, or AUTO if there is a CUDA toolkit")
set(GRIDMAPD_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
option(GRIDMAPD_WERROR "Treat warnings as errors" OFF)
option(GRIDMAPD_TESTS "Build the tests and benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/compilers.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson)

add_subdirectory(grid)
add_subdirectory(proto)

if(GRIDMAPD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
