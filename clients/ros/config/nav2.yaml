# Nav2 on the node's map, for the defaults in mapper.yaml. These settings replace those of the same names in a whole
# Nav2 parameter file. docs/ros.md gives the reasons. Set robot_radius and robot_base_frame to the robot's.

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom  # The node's map_frame.
      robot_base_frame: base_link
      robot_radius: 0.3
      update_frequency: 5.0
      publish_frequency: 2.0
      rolling_window: true
      width: 6
      height: 6
      resolution: 0.05  # No coarser than the map: a cell takes the value at its centre alone.
      track_unknown_space: true  # Else unknown is free.
      use_maximum: false
      trinary_costmap: true
      lethal_cost_threshold: 100
      plugins: [static_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /gridmapd/occupancy
        map_subscribe_transient_local: true
        subscribe_to_updates: false
        footprint_clearing_enabled: false
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7
        cost_scaling_factor: 3.0
        inflate_around_unknown: true  # Else a controller may drive over a hole, or on a stale map.
        inflate_unknown: false  # Else unknown cells near an obstacle get a cost that can be driven on.

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.3
      update_frequency: 2.0
      publish_frequency: 1.0
      rolling_window: true  # The map follows the robot.
      width: 36  # Within the map's 40 m, so that every cell is written anew from each map.
      height: 36
      resolution: 0.1
      track_unknown_space: true
      use_maximum: false
      trinary_costmap: true
      lethal_cost_threshold: 100
      plugins: [static_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /gridmapd/occupancy
        map_subscribe_transient_local: true
        subscribe_to_updates: false
        footprint_clearing_enabled: false
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7
        cost_scaling_factor: 3.0
        inflate_around_unknown: true
        inflate_unknown: false

planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner  # Humble and Iron write nav2_navfn_planner/NavfnPlanner.
      allow_unknown: false

bt_navigator:
  ros__parameters:
    global_frame: odom

behavior_server:
  ros__parameters:
    global_frame: odom
