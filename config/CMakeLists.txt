# The presets are compiled in, so that they work with no file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS presets.conf presets-1.conf)
file(READ presets.conf current HEX)
file(READ presets-1.conf first HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" current "${current}")
string(REGEX REPLACE "(..)" "\\\\x\\1" first "${first}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/config/presets.h @ONLY
  CONTENT "static const char gm_built_in_presets[] = \"@current@\", gm_presets_of_release_1[] = \"@first@\";\n")
add_library(gm_presets INTERFACE)
target_include_directories(gm_presets SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)

# An operator's edited file is never replaced.
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}\${settings}/gridmapd.conf\")
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/gridmapd.conf\" DESTINATION \"\${settings}\")
  endif()")
install(FILES gridmapd.conf haproxy.cfg presets.conf DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
