add_executable(street_scene street_scene.c)
target_link_libraries(street_scene PRIVATE m)

add_subdirectory(c)
add_subdirectory(web)
