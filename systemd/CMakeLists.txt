# Not the library folder: systemd looks in lib/ on every architecture.
foreach(unit gridmapd.service gridmapd@.service gridmapd.socket)
  install(CODE "install_with_paths(\"${CMAKE_CURRENT_SOURCE_DIR}/${unit}\" lib/systemd/system)")
endforeach()
install(FILES gridmapd.sysusers DESTINATION lib/sysusers.d RENAME gridmapd.conf)
