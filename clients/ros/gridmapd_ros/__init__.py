"""A ROS 2 node that fuses PointCloud2 sweeps into a map on gridmapd."""
