add_library(gm_option STATIC option.c)
target_link_libraries(gm_option PUBLIC gm_grid)

pkg_check_modules(tile_codecs REQUIRED IMPORTED_TARGET libzstd zlib)
add_library(gm_proto STATIC
  advice.c document.c grid_options.c layer_options.c map_options.c params.c params_json.c point_options.c
  positions.c state.c tile_codec.c)
target_link_libraries(gm_proto PUBLIC gm_option PkgConfig::cjson PkgConfig::tile_codecs)

add_subdirectory(in)
add_subdirectory(out)
