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
