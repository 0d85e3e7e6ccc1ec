# The unit works as it stands for the default prefix. The installed copy has this build's paths.
file(READ gridmapd.service unit)
string(REPLACE "=/usr/local/bin/" "=${CMAKE_INSTALL_FULL_BINDIR}/" unit "${unit}")
string(REPLACE " /usr/local/etc/" " ${CMAKE_INSTALL_FULL_SYSCONFDIR}/" unit "${unit}")
file(GENERATE OUTPUT gridmapd.service CONTENT "${unit}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS gridmapd.service)

# Not the library folder: systemd looks in lib/ on every architecture.
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gridmapd.service DESTINATION lib/systemd/system)
