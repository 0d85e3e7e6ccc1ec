"""A ROS 2 node that fuses point clouds and depth images into a map on gridmapd."""
