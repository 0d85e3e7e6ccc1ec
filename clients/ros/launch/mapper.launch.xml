<launch>
  <arg name="points" default="points" description="The PointCloud2 topic" />
  <arg name="params" default="$(find-pkg-share gridmapd_ros)/config/mapper.yaml" description="The parameter file" />
  <arg name="use_sim_time" default="false" />

  <node pkg="gridmapd_ros" exec="mapper" name="gridmapd" output="screen">
    <remap from="points" to="$(var points)" />
    <param from="$(var params)" />
    <param name="use_sim_time" value="$(var use_sim_time)" />
  </node>
</launch>
