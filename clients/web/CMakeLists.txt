# The viewer is compiled into the daemon, as rows of {name, bytes, size}.
set(files index.html style.css address.js app.js colors.js daemon.js downloads.js example.js flat.js gestures.js
    grid.js layers.js legend.js marks.js page.js profile.js pulse.js relief.js sources.js tools.js zones.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(name ${files})
  file(READ ${name} bytes HEX)
  file(SIZE ${CMAKE_CURRENT_SOURCE_DIR}/${name} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "{\"${name}\", \"${bytes}\", ${size}},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/viewer_files.inc CONTENT "@rows@" @ONLY)
