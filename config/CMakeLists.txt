# presets.conf is compiled in, so that its presets work with no file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS presets.conf)
file(READ presets.conf text HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/config/presets.h
  CONTENT "static const char gm_built_in_presets[] = \"@text@\";\n" @ONLY)
add_library(gm_presets INTERFACE)
target_include_directories(gm_presets SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)

# An operator's edited file is never replaced.
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}\${settings}/gridmapd.conf\")
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/gridmapd.conf\" DESTINATION \"\${settings}\")
  endif()")
install(FILES gridmapd.conf haproxy.cfg presets.conf DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
