# Every parameter, at its default. docs/ros.md explains them.
/**:
  ros__parameters:
    url: ""
    map_name: robot
    map_frame: odom
    map_options: [preset=wheeled, size=400x400, follow=true, clear_rays=true]
    clear_on_start: false
    deskew: false  # Make it true, unless the clouds are deskewed already.
    time_field: ""
    stamp_at: start
    layers: [elevation, traversability]
    publish_rate: 5.0
    reliable: false
    queue_size: 2
    transform_timeout: 0.5
    timeout: 2.0
    stale_after: 2.0
    sensors: [points]  # Each has parameters of its own, such as points.topic.
