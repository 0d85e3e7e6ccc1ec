pkg_check_modules(out_libraries REQUIRED IMPORTED_TARGET libdeflate libpng libtiff-4 libzstd)

gridmapd_library(gm_out *.c)
target_link_libraries(gm_out PUBLIC gm_proto PRIVATE gm_in PkgConfig::out_libraries)
