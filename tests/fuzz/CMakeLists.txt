add_library(fuzz_reader OBJECT fuzz_reader.c)
add_library(fuzz_formula_target OBJECT fuzz_formula.c)
gridmapd_unit_test(test_formulas fuzz_formula_target gm_engine)
gridmapd_offer_laszip(${CMAKE_CURRENT_BINARY_DIR})

add_executable(replay_findings replay.c)
target_link_libraries(replay_findings PRIVATE fuzz_formula_target fuzz_reader reading gm_in_small)
file(GLOB findings CONFIGURE_DEPENDS findings/*/*)
add_test(NAME fuzz_findings COMMAND replay_findings ${findings})

# An object in any other build, so that it is compiled and linted there too.
add_library(fuzz_entry OBJECT target.c)
if(GRIDMAPD_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz_wrappings)
  target_link_libraries(fuzz_wrappings PRIVATE fuzz_entry fuzz_formula_target fuzz_reader reading gm_in_small -fsanitize=fuzzer)
  foreach(decoder formula image json las npy pcd ply png pointcloud2 raw text)
    add_custom_command(TARGET fuzz_wrappings POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink fuzz_wrappings fuzz_${decoder})
  endforeach()
endif()
