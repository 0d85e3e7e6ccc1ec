# The manual pages, a private copy of LASzip, and the .deb that `cpack` makes of all that is installed.
set(pages gridmapd.1)
if(TARGET gridmap_command)
  list(APPEND pages gridmap.1)
endif()
foreach(page ${pages})
  install(CODE "install_with_paths(\"${CMAKE_CURRENT_SOURCE_DIR}/${page}\" \"${CMAKE_INSTALL_MANDIR}/man1\")")
endforeach()
install(FILES copyright TYPE DOC)

# Where proto/in/laszip.c looks for it. One that belongs to the system is found there.
get_filename_component(laszip_folder "${GRIDMAPD_LASZIP}" DIRECTORY)
if(GRIDMAPD_LASZIP AND NOT laszip_folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  file(REAL_PATH ${GRIDMAPD_LASZIP} laszip)
  install(FILES ${laszip} DESTINATION lib/gridmapd RENAME liblaszip.so.8)
elseif(GRIDMAPD_LASZIP)
  set(laszip_package ", liblaszip8")
endif()

# For the wheel, which takes a copy.
find_file(GRIDMAPD_PROJ_DATABASE proj.db HINTS ${proj_PREFIX}/share/proj NO_DEFAULT_PATH)

# A package must name who made it: that is whoever builds it.
cmake_host_system_information(RESULT host QUERY HOSTNAME)
execute_process(COMMAND id -un OUTPUT_VARIABLE user OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CPACK_PACKAGE_CONTACT "${user} <${user}@${host}>" CACHE STRING "The .deb's Maintainer field")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SET_DESTDIR ON) # The configuration lies outside the prefix.
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION "A daemon that bins point clouds into grid maps and fuses them into lasting maps.
It uses an NVIDIA GPU if there is a driver, and else the CPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For the user, and for the units' /bin/kill. proj-data has the database of coordinate systems.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-sysusers, procps, proj-data${laszip_package}")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
