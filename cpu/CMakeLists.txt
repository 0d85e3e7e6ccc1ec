add_library(gm_cpu STATIC backend.c bin.c print.c quantities.c reduce.c run.c sort.c)
target_link_libraries(gm_cpu PUBLIC gm_grid)

# With AVX-512, GCC would move a cell's two 64-bit maxima to vector registers and back, which is slower.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(bin.c PROPERTIES COMPILE_OPTIONS -mno-stv)
endif()
