add_library(gm_option STATIC option.c)
target_link_libraries(gm_option PUBLIC gm_grid)

add_library(gm_proto STATIC advice.c document.c grid_options.c layer_options.c params.c point_options.c)
target_link_libraries(gm_proto PUBLIC gm_option PkgConfig::cjson)

add_subdirectory(in)
add_subdirectory(out)
