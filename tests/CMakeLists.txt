pkg_check_modules(check REQUIRED IMPORTED_TARGET check)

# A Check program from NAME.c, which defines test_suite(), and the libraries that follow.
function(gridmapd_unit_test name)
  add_executable(${name} ${name}.c ${PROJECT_SOURCE_DIR}/tests/unit/main.c)
  target_link_libraries(${name} PRIVATE PkgConfig::check ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()

# Runs a program that uses tests/backend/choice.h on a backend, with the variables that follow.
function(gridmapd_backend_test name program backend)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT "GRIDMAPD_TEST_BACKEND=${backend};${ARGN}")
endfunction()

add_subdirectory(unit)
add_subdirectory(strict)
add_subdirectory(backend)
add_subdirectory(engine)
add_subdirectory(faults)
add_subdirectory(in)
add_subdirectory(fuzz)
add_subdirectory(client)
