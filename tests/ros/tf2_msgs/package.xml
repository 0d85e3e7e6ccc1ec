<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>The messages of tf2_msgs that the tests need, as PyPI has no build of it.</description>
  <maintainer email="gridmapd@example.org">gridmapd</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
