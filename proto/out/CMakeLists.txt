pkg_check_modules(out_libraries REQUIRED IMPORTED_TARGET libdeflate libpng libtiff-4 libzstd)

add_library(gm_out STATIC
  colormap.c compress.c csv.c formats.c geokeys.c geotiff.c header_list.c json.c nav2.c npy.c options.c png.c
  text.c tiff_file.c)
target_link_libraries(gm_out PUBLIC gm_proto PRIVATE gm_in PkgConfig::out_libraries)
