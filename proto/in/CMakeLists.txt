pkg_check_modules(input_codecs REQUIRED IMPORTED_TARGET GLOBAL zlib libzstd liblzf libpng)
pkg_check_modules(proj REQUIRED IMPORTED_TARGET GLOBAL proj>=8)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET GLOBAL libtiff-4>=4.1)
# Debian's libgeotiff has no pkg-config file.
find_path(GEOTIFF_INCLUDE_DIR geo_simpletags.h PATH_SUFFIXES geotiff libgeotiff REQUIRED)
find_library(GEOTIFF_LIBRARY geotiff REQUIRED)
add_library(gm_geotiff INTERFACE)
target_include_directories(gm_geotiff SYSTEM INTERFACE ${GEOTIFF_INCLUDE_DIR})
target_link_libraries(gm_geotiff INTERFACE ${GEOTIFF_LIBRARY} PkgConfig::tiff)
# It needs no header, so Debian 13's liblaszip8 is enough.
find_library(GRIDMAPD_LASZIP NAMES laszip liblaszip.so.8 HINTS ${PROJECT_SOURCE_DIR}/.deps/laszip/lib $ENV{CONDA_PREFIX}/lib)

# LASzip is loaded, not linked. A program finds it beside itself, so that no path of the build is compiled in.
function(gridmapd_offer_laszip folder)
  if(GRIDMAPD_LASZIP)
    file(CREATE_LINK ${GRIDMAPD_LASZIP} ${folder}/liblaszip.so.8 SYMBOLIC)
  endif()
endfunction()
gridmapd_offer_laszip(${PROJECT_BINARY_DIR})

add_library(gm_in_dependencies INTERFACE)
# Ubuntu 22.04 has no fast_float.
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h)
if(FAST_FLOAT_INCLUDE_DIR)
  target_include_directories(gm_in_dependencies SYSTEM INTERFACE ${FAST_FLOAT_INCLUDE_DIR})
  target_compile_definitions(gm_in_dependencies INTERFACE $<$<COMPILE_LANGUAGE:CXX>:GM_HAS_FAST_FLOAT>)
else()
  message(NOTICE "NO FAST_FLOAT: the standard library reads long numbers in text, with the same results but slower.")
endif()
target_link_libraries(gm_in_dependencies INTERFACE PkgConfig::input_codecs PkgConfig::proj gm_geotiff ${CMAKE_DL_LIBS})

gridmapd_library(gm_in *.c *.cpp)
target_link_libraries(gm_in PUBLIC gm_engine PRIVATE gm_in_dependencies)
