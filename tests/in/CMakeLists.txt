# The reader again, with buffers so small that a body of a few hundred bytes streams.
get_target_property(sources gm_in SOURCES)
add_library(gm_in_small STATIC ${sources})
target_compile_definitions(gm_in_small PRIVATE GM_SMALL_BUFFERS)
target_link_libraries(gm_in_small PUBLIC gm_engine gm_in_dependencies)
set_target_properties(gm_in_small PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Or clang-tidy reads each file twice.

add_library(reading OBJECT reading.c)
add_library(expect OBJECT expect.c)
target_link_libraries(expect PUBLIC PkgConfig::check)

gridmapd_unit_test(test_cuts gm_in_small reading expect)
gridmapd_unit_test(test_filler gm_in reading expect)
gridmapd_unit_test(test_headings gm_in reading expect)
gridmapd_unit_test(test_raw gm_in reading expect)
gridmapd_unit_test(test_written gm_in reading expect)

# The same tests of the numbers that a machine without fast_float reads. This object hides the library's.
add_executable(test_written_without_fast_float test_written.c ../unit/main.c ../../proto/in/number.cpp)
target_link_libraries(test_written_without_fast_float PRIVATE PkgConfig::check gm_in reading expect)
set_target_properties(test_written_without_fast_float PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME test_written_without_fast_float COMMAND test_written_without_fast_float)
