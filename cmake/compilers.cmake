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
