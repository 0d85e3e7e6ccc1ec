# Language standards, warnings, and the floating-point rules that keep every backend's bytes the same.

if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "gridmapd needs a 64-bit little-endian processor")
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

# The last two change no result. They let floor, sqrt and llrint become single instructions.
set(host_flags -Wall -Wextra -Wshadow -Wvla -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(GRIDMAPD_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(GRIDMAPD_SANITIZE)
  list(APPEND host_flags -fsanitize=${GRIDMAPD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GRIDMAPD_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>" $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)

if(GRIDMAPD_CUDA)
  # NVIDIA's installers leave nvcc off the PATH.
  find_program(GRIDMAPD_NVCC nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX} AND GRIDMAPD_NVCC)
    set(CMAKE_CUDA_COMPILER ${GRIDMAPD_NVCC} CACHE FILEPATH "The CUDA compiler")
  endif()
  if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX} OR NOT GRIDMAPD_CUDA STREQUAL AUTO)
    # Turing, Ampere and Ada, Orin, Hopper; PTX for what comes later.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 87-real 90 CACHE STRING "The GPUs to build for")
    enable_language(CUDA)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
      set(GRIDMAPD_HAS_GPU ON)
    elseif(NOT GRIDMAPD_CUDA STREQUAL AUTO)
      message(FATAL_ERROR "The GPU backend needs CUDA 12 or later, not ${CMAKE_CUDA_COMPILER_VERSION}")
    endif()
  endif()
endif()

if(GRIDMAPD_HAS_GPU)
  set(CMAKE_CUDA_STANDARD 17)
  # Static, so that the same binary starts where there is no driver.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  set(cuda_flags --fmad=false -lineinfo -Xcompiler=-Wall,-ffp-contract=off)
  if(GRIDMAPD_WERROR)
    list(APPEND cuda_flags -Werror=all-warnings)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
else()
  message(STATUS "Building the CPU backend alone; the GPU backend needs CUDA 12 or later")
endif()
