<?xml version="1.0"?>
<package format="3">
  <name>gridmapd_ros</name>
  <version>0.1.0</version>
  <description>Fuses point clouds and depth images into a map on gridmapd, and publishes its layers.</description>
  <maintainer email="gridmapd@example.org">gridmapd</maintainer>
  <license>Apache-2.0</license>

  <!-- And the Python package gridmapd, from clients/python. -->
  <exec_depend>grid_map_msgs</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
