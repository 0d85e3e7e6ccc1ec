add_library(gm_option STATIC option.c)
target_link_libraries(gm_option PUBLIC gm_grid)

add_subdirectory(in)
