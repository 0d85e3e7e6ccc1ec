from setuptools import setup

setup(
    name="gridmapd_ros",
    version="0.1.0",
    packages=["gridmapd_ros"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/gridmapd_ros"]),
        ("share/gridmapd_ros", ["package.xml"]),
        ("share/gridmapd_ros/config", ["config/mapper.yaml", "config/nav2.yaml"]),
        ("share/gridmapd_ros/launch", ["launch/mapper.launch.xml"]),
    ],
    entry_points={"console_scripts": ["mapper = gridmapd_ros.node:main"]},
)
