# A user's project, which tests/e2e/test_client_c.py also builds against the installed package.
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(user LANGUAGES CXX)
  find_package(gridmap 0.1 REQUIRED)
endif()

if(TARGET gridmap::gridmap)
  add_executable(library_user library_user.cpp)
  target_link_libraries(library_user PRIVATE gridmap::gridmap)
  set_target_properties(library_user PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
