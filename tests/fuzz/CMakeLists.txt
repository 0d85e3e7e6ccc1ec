# The reader again, with the small buffers that let a fuzzer's small inputs stream.
get_target_property(sources gm_in SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/proto/in/)
add_library(gm_in_fuzzed STATIC ${sources} fuzz_reader.c ../in/reading.c)
target_compile_definitions(gm_in_fuzzed PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
target_link_libraries(gm_in_fuzzed PUBLIC gm_option gm_in_dependencies)

add_executable(replay_findings replay.c)
target_link_libraries(replay_findings PRIVATE gm_in_fuzzed)
file(GLOB findings CONFIGURE_DEPENDS findings/*/*)
add_test(NAME fuzz_findings COMMAND replay_findings ${findings})

# An object in any other build, so that it is compiled and linted there too.
add_library(fuzz_entry OBJECT target.c)
if(GRIDMAPD_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz_wrappings)
  target_link_libraries(fuzz_wrappings PRIVATE fuzz_entry gm_in_fuzzed -fsanitize=fuzzer)
  foreach(decoder json las npy pcd ply pointcloud2 raw text)
    add_custom_command(TARGET fuzz_wrappings POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink fuzz_wrappings fuzz_${decoder})
  endforeach()
endif()
