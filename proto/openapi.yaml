openapi: 3.1.0
info:
  title: gridmapd
  version: 0.1.0
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: >-
    Point clouds in, grid maps out. Row 0 is the lowest y, and column 0 the lowest x. The defaults given here are those
    of a daemon with no configuration. Each GET also answers HEAD, and each answer has an X-Request-Id.
security: [{}, {token: []}]

paths:
  /v1/rasterize:
    parameters: [{$ref: "#/components/parameters/resolution"}, {$ref: "#/components/parameters/bounds"},
      {$ref: "#/components/parameters/size"}, {$ref: "#/components/parameters/center"}, {$ref: "#/components/parameters/pose"},
      {$ref: "#/components/parameters/crop"},
      {$ref: "#/components/parameters/end_pose"}, {$ref: "#/components/parameters/span"}, {$ref: "#/components/parameters/time"},
      {$ref: "#/components/parameters/sensor"}, {$ref: "#/components/parameters/zmin"}, {$ref: "#/components/parameters/zmax"},
      {$ref: "#/components/parameters/ceiling"}, {$ref: "#/components/parameters/min_range"}, {$ref: "#/components/parameters/max_range"},
      {$ref: "#/components/parameters/exclude"}, {$ref: "#/components/parameters/classes"}, {$ref: "#/components/parameters/returns"},
      {$ref: "#/components/parameters/input"}, {$ref: "#/components/parameters/fields"}, {$ref: "#/components/parameters/stride"},
      {$ref: "#/components/parameters/endian"}, {$ref: "#/components/parameters/value"}, {$ref: "#/components/parameters/decimal_mark"},
      {$ref: "#/components/parameters/intrinsics"}, {$ref: "#/components/parameters/depth_scale"}, {$ref: "#/components/parameters/width"},
      {$ref: "#/components/parameters/layers"}, {$ref: "#/components/parameters/format"}, {$ref: "#/components/parameters/window"},
      {$ref: "#/components/parameters/decimals"}, {$ref: "#/components/parameters/dtype"}, {$ref: "#/components/parameters/colormap"},
      {$ref: "#/components/parameters/range"}, {$ref: "#/components/parameters/shade"}, {$ref: "#/components/parameters/columns"},
      {$ref: "#/components/parameters/crs"},
        {$ref: "#/components/parameters/compress"}, {$ref: "#/components/parameters/radius"}, {$ref: "#/components/parameters/fill"},
      {$ref: "#/components/parameters/start_radius"}, {$ref: "#/components/parameters/object_size"},
      {$ref: "#/components/parameters/channels"}, {$ref: "#/components/parameters/layer.NAME"}, {$ref: "#/components/parameters/block"},
      {$ref: "#/components/parameters/max_slope"}, {$ref: "#/components/parameters/max_step"},
      {$ref: "#/components/parameters/max_roughness"}, {$ref: "#/components/parameters/robot_height"},
      {$ref: "#/components/parameters/robot_radius"}, {$ref: "#/components/parameters/inflation_radius"},
      {$ref: "#/components/parameters/cost_scaling_factor"}, {$ref: "#/components/parameters/preset"},
      {$ref: "#/components/parameters/unit"}, {$ref: "#/components/parameters/z_unit"},
      {$ref: "#/components/parameters/from"}, {$ref: "#/components/parameters/into"}]
    post:
      operationId: rasterize
      summary: Bin points into cells, and keep nothing
      requestBody: {$ref: "#/components/requestBodies/Points"}
      responses: {"200": {$ref: "#/components/responses/Cells"}, default: {$ref: "#/components/responses/Problem"}}
    put:
      operationId: rasterizeUpload
      summary: The same, as curl -T sends it
      requestBody: {$ref: "#/components/requestBodies/Points"}
      responses: {"200": {$ref: "#/components/responses/Cells"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps:
    get:
      operationId: listMaps
      summary: List the maps
      responses: {"200": {$ref: "#/components/responses/Maps"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: createMap
      summary: Create a map (201), or find that it exists alike (200) or differs (409)
      parameters: [{$ref: "#/components/parameters/resolution"}, {$ref: "#/components/parameters/bounds"},
        {$ref: "#/components/parameters/size"}, {$ref: "#/components/parameters/center"}, {$ref: "#/components/parameters/follow"},
        {$ref: "#/components/parameters/persist"}, {$ref: "#/components/parameters/max_age"}, {$ref: "#/components/parameters/max_disk"},
        {$ref: "#/components/parameters/variance_growth"}, {$ref: "#/components/parameters/noise"},
        {$ref: "#/components/parameters/noise_floor"}, {$ref: "#/components/parameters/gate"}, {$ref: "#/components/parameters/min_jump"},
        {$ref: "#/components/parameters/clear_rays"}, {$ref: "#/components/parameters/clear_range"},
        {$ref: "#/components/parameters/clear_after"}, {$ref: "#/components/parameters/pose"}, {$ref: "#/components/parameters/sensor"},
        {$ref: "#/components/parameters/end_pose"}, {$ref: "#/components/parameters/span"}, {$ref: "#/components/parameters/time"},
        {$ref: "#/components/parameters/align"}, {$ref: "#/components/parameters/crs"},
        {$ref: "#/components/parameters/zmin"}, {$ref: "#/components/parameters/zmax"}, {$ref: "#/components/parameters/ceiling"},
        {$ref: "#/components/parameters/min_range"}, {$ref: "#/components/parameters/max_range"}, {$ref: "#/components/parameters/exclude"},
        {$ref: "#/components/parameters/classes"}, {$ref: "#/components/parameters/returns"}, {$ref: "#/components/parameters/input"},
        {$ref: "#/components/parameters/fields"}, {$ref: "#/components/parameters/stride"}, {$ref: "#/components/parameters/endian"},
        {$ref: "#/components/parameters/value"}, {$ref: "#/components/parameters/decimal_mark"}, {$ref: "#/components/parameters/radius"},
        {$ref: "#/components/parameters/intrinsics"}, {$ref: "#/components/parameters/depth_scale"}, {$ref: "#/components/parameters/width"},
        {$ref: "#/components/parameters/fill"}, {$ref: "#/components/parameters/start_radius"},
        {$ref: "#/components/parameters/object_size"}, {$ref: "#/components/parameters/max_slope"},
        {$ref: "#/components/parameters/channels"}, {$ref: "#/components/parameters/layer.NAME"}, {$ref: "#/components/parameters/block"},
        {$ref: "#/components/parameters/max_step"}, {$ref: "#/components/parameters/max_roughness"},
        {$ref: "#/components/parameters/robot_height"}, {$ref: "#/components/parameters/robot_radius"},
        {$ref: "#/components/parameters/inflation_radius"}, {$ref: "#/components/parameters/cost_scaling_factor"},
        {$ref: "#/components/parameters/preset"},
        {$ref: "#/components/parameters/unit"}, {$ref: "#/components/parameters/z_unit"}]
      requestBody:
        description: Options may come here in place of the query. So may a map's description, whose options yield to the query's.
        content:
          application/json:
            example: {size: 40x40, center: [0, 0], follow: true}
            schema:
              anyOf: [{type: object, additionalProperties: {type: [string, number, boolean, array, "null"]}},
                {type: object, required: [grid], properties: {grid: {type: object}, options: {type: object}}}]
      responses: {"200": {$ref: "#/components/responses/Map"}, "201": {$ref: "#/components/responses/Map"},
        default: {$ref: "#/components/responses/Problem"}}
    get:
      operationId: describeMap
      summary: Describe a map
      responses:
        "200":
          description: The map.
          headers: {Gridmapd-Age: {description: Seconds since its newest batch arrived. Absent before the first., schema: {type: number}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Map"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteMap
      summary: Delete a map and its file
      responses: {"204": {description: Deleted.}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/points:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/Idempotency-Key"},
      {$ref: "#/components/parameters/stamp"}, {$ref: "#/components/parameters/center"}, {$ref: "#/components/parameters/noise"},
      {$ref: "#/components/parameters/noise_floor"}, {$ref: "#/components/parameters/gate"}, {$ref: "#/components/parameters/min_jump"},
      {$ref: "#/components/parameters/clear_rays"}, {$ref: "#/components/parameters/clear_range"},
      {$ref: "#/components/parameters/clear_after"}, {$ref: "#/components/parameters/pose"}, {$ref: "#/components/parameters/sensor"},
      {$ref: "#/components/parameters/end_pose"}, {$ref: "#/components/parameters/span"}, {$ref: "#/components/parameters/time"},
      {$ref: "#/components/parameters/align"},
      {$ref: "#/components/parameters/zmin"}, {$ref: "#/components/parameters/zmax"}, {$ref: "#/components/parameters/ceiling"},
      {$ref: "#/components/parameters/min_range"}, {$ref: "#/components/parameters/max_range"}, {$ref: "#/components/parameters/exclude"},
      {$ref: "#/components/parameters/classes"}, {$ref: "#/components/parameters/returns"}, {$ref: "#/components/parameters/input"},
      {$ref: "#/components/parameters/fields"}, {$ref: "#/components/parameters/stride"}, {$ref: "#/components/parameters/endian"},
      {$ref: "#/components/parameters/value"}, {$ref: "#/components/parameters/decimal_mark"}, {$ref: "#/components/parameters/layers"},
      {$ref: "#/components/parameters/intrinsics"}, {$ref: "#/components/parameters/depth_scale"}, {$ref: "#/components/parameters/width"},
      {$ref: "#/components/parameters/format"}, {$ref: "#/components/parameters/window"}, {$ref: "#/components/parameters/decimals"},
      {$ref: "#/components/parameters/dtype"}, {$ref: "#/components/parameters/colormap"}, {$ref: "#/components/parameters/range"},
      {$ref: "#/components/parameters/shade"}, {$ref: "#/components/parameters/columns"}, {$ref: "#/components/parameters/crs"},
        {$ref: "#/components/parameters/compress"},
      {$ref: "#/components/parameters/radius"}, {$ref: "#/components/parameters/fill"}, {$ref: "#/components/parameters/start_radius"},
      {$ref: "#/components/parameters/object_size"}, {$ref: "#/components/parameters/max_slope"},
      {$ref: "#/components/parameters/channels"}, {$ref: "#/components/parameters/layer.NAME"}, {$ref: "#/components/parameters/block"},
      {$ref: "#/components/parameters/max_step"}, {$ref: "#/components/parameters/max_roughness"},
      {$ref: "#/components/parameters/robot_height"}, {$ref: "#/components/parameters/robot_radius"},
      {$ref: "#/components/parameters/inflation_radius"}, {$ref: "#/components/parameters/cost_scaling_factor"},
      {$ref: "#/components/parameters/preset"},
      {$ref: "#/components/parameters/unit"}, {$ref: "#/components/parameters/z_unit"}, {$ref: "#/components/parameters/from"}, {$ref: "#/components/parameters/into"}]
    post:
      operationId: addPoints
      summary: Add a batch, whole or not at all; the answer is a summary unless layers or format is given
      requestBody: {$ref: "#/components/requestBodies/Points"}
      responses: {"200": {$ref: "#/components/responses/Cells"}, default: {$ref: "#/components/responses/Problem"}}
    put:
      operationId: addPointsUpload
      summary: The same, as curl -T sends it
      requestBody: {$ref: "#/components/requestBodies/Points"}
      responses: {"200": {$ref: "#/components/responses/Cells"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/cells:
    get:
      operationId: readCells
      summary: Read the cells
      parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/If-None-Match"},
        {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/layers"}, {$ref: "#/components/parameters/format"},
        {$ref: "#/components/parameters/window"}, {$ref: "#/components/parameters/decimals"}, {$ref: "#/components/parameters/dtype"},
        {$ref: "#/components/parameters/colormap"}, {$ref: "#/components/parameters/range"}, {$ref: "#/components/parameters/shade"},
        {$ref: "#/components/parameters/columns"}, {$ref: "#/components/parameters/crs"},
        {$ref: "#/components/parameters/compress"}, {$ref: "#/components/parameters/radius"},
        {$ref: "#/components/parameters/fill"}, {$ref: "#/components/parameters/start_radius"},
        {$ref: "#/components/parameters/object_size"}, {$ref: "#/components/parameters/max_slope"},
        {$ref: "#/components/parameters/channels"}, {$ref: "#/components/parameters/layer.NAME"}, {$ref: "#/components/parameters/block"},
        {$ref: "#/components/parameters/max_step"}, {$ref: "#/components/parameters/max_roughness"},
        {$ref: "#/components/parameters/robot_height"}, {$ref: "#/components/parameters/robot_radius"},
        {$ref: "#/components/parameters/inflation_radius"}, {$ref: "#/components/parameters/cost_scaling_factor"},
        {$ref: "#/components/parameters/preset"},
        {$ref: "#/components/parameters/unit"}, {$ref: "#/components/parameters/z_unit"}, {$ref: "#/components/parameters/into"}]
      responses: {"200": {$ref: "#/components/responses/Cells"}, "304": {$ref: "#/components/responses/Unchanged"},
        default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/cell:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/If-None-Match"},
      {$ref: "#/components/parameters/layers"}, {$ref: "#/components/parameters/decimals"}, {$ref: "#/components/parameters/radius"},
      {$ref: "#/components/parameters/fill"}, {$ref: "#/components/parameters/start_radius"}, {$ref: "#/components/parameters/object_size"},
      {$ref: "#/components/parameters/channels"}, {$ref: "#/components/parameters/layer.NAME"}, {$ref: "#/components/parameters/block"},
      {$ref: "#/components/parameters/max_slope"}, {$ref: "#/components/parameters/max_step"},
      {$ref: "#/components/parameters/max_roughness"}, {$ref: "#/components/parameters/robot_height"},
      {$ref: "#/components/parameters/robot_radius"}, {$ref: "#/components/parameters/inflation_radius"},
      {$ref: "#/components/parameters/cost_scaling_factor"}, {$ref: "#/components/parameters/preset"},
      {$ref: "#/components/parameters/unit"}, {$ref: "#/components/parameters/z_unit"}]
    get:
      operationId: readCell
      summary: Read one cell
      parameters:
        - {name: at, in: query, required: true, explode: false, example: [0.2, 0.1],
          schema: {type: array, items: {type: number}, minItems: 2, maxItems: 2}, description: "X,Y in the cell."}
      responses: {"200": {$ref: "#/components/responses/Cell"}, "304": {$ref: "#/components/responses/Unchanged"},
        default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/sample:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/method"}, {$ref: "#/components/parameters/layers"},
      {name: format, in: query, example: npy, schema: {type: string, enum: [json, npy, arrays], default: json},
        description: "npy has the shape (layers, positions); arrays is that, then the layers' names in JSON. Otherwise Accept chooses."},
      {$ref: "#/components/parameters/dtype"},
      {$ref: "#/components/parameters/decimals"}, {$ref: "#/components/parameters/radius"}, {$ref: "#/components/parameters/fill"},
      {$ref: "#/components/parameters/start_radius"}, {$ref: "#/components/parameters/object_size"},
      {$ref: "#/components/parameters/channels"}, {$ref: "#/components/parameters/layer.NAME"}, {$ref: "#/components/parameters/block"},
      {$ref: "#/components/parameters/max_slope"}, {$ref: "#/components/parameters/max_step"},
      {$ref: "#/components/parameters/max_roughness"}, {$ref: "#/components/parameters/robot_height"},
      {$ref: "#/components/parameters/robot_radius"}, {$ref: "#/components/parameters/inflation_radius"},
      {$ref: "#/components/parameters/cost_scaling_factor"}, {$ref: "#/components/parameters/preset"},
      {$ref: "#/components/parameters/unit"}, {$ref: "#/components/parameters/z_unit"}]
    get:
      operationId: sample
      summary: Read values at the positions in the query
      parameters:
        - {$ref: "#/components/parameters/If-None-Match"}
        - {name: at, in: query, required: true, explode: false, example: [0, 0, 1, 1.5],
          schema: {type: array, items: {type: number}, minItems: 2}, description: "X,Y,X,Y,..."}
      responses: {"200": {$ref: "#/components/responses/Samples"}, "304": {$ref: "#/components/responses/Unchanged"},
        default: {$ref: "#/components/responses/Problem"}}
    post:
      operationId: sampleMany
      summary: Read values at the positions in the body
      requestBody:
        required: true
        content:
          application/json:
            example: [[0, 0], [1, 1.5]]
            schema: {type: array, items: {$ref: "#/components/schemas/Pair"}}
          application/x-npy: {schema: {type: string, format: binary, description: "Numbers of shape (N, 2)."}}
      responses: {"200": {$ref: "#/components/responses/Samples"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/move:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/Idempotency-Key"}]
    post:
      operationId: moveMap
      summary: Slide the window by whole cells
      parameters:
        - {name: center, in: query, required: true, explode: false, example: [0.5, 0],
          schema: {type: array, items: {type: number}, minItems: 2, maxItems: 2}, description: "X,Y of the new centre."}
      responses: {"200": {$ref: "#/components/responses/Map"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/clear:
    post:
      operationId: clearMap
      summary: Empty the cells in a window, or all
      parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/Idempotency-Key"},
        {$ref: "#/components/parameters/window"}]
      responses: {"200": {$ref: "#/components/responses/Map"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/zones:
    get:
      operationId: listZones
      summary: List the keep-out zones, by id
      parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/If-None-Match"}]
      responses:
        "200":
          description: A GeoJSON FeatureCollection.
          content:
            application/geo+json:
              schema: {type: object, required: [type, features],
                properties: {type: {const: FeatureCollection}, features: {type: array, items: {$ref: "#/components/schemas/Zone"}}}}
        "304": {$ref: "#/components/responses/Unchanged"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/maps/{name}/zones/{id}:
    parameters: [{$ref: "#/components/parameters/name"},
      {name: id, in: path, required: true, example: pond, schema: {type: string, pattern: "^[A-Za-z0-9_-][A-Za-z0-9_.-]*$", maxLength: 100}}]
    get:
      operationId: getZone
      summary: Read one zone
      parameters: [{$ref: "#/components/parameters/If-None-Match"}]
      responses: {"200": {description: A GeoJSON Feature., content: {application/geo+json: {schema: {$ref: "#/components/schemas/Zone"}}}},
        "304": {$ref: "#/components/responses/Unchanged"}, default: {$ref: "#/components/responses/Problem"}}
    put:
      operationId: putZone
      summary: Add a zone (201) or replace it (200); every cell that it touches is blocked
      parameters: [{$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody:
        required: true
        content:
          application/json:
            example: {type: Polygon, coordinates: [[[0, 0], [1, 0], [1, 1], [0, 0]]]}
            schema: {anyOf: [{$ref: "#/components/schemas/Polygon"}, {$ref: "#/components/schemas/Zone"}]}
      responses: {"200": {$ref: "#/components/responses/Map"}, "201": {$ref: "#/components/responses/Map"},
        default: {$ref: "#/components/responses/Problem"}}
    delete:
      operationId: deleteZone
      summary: Delete a zone
      parameters: [{$ref: "#/components/parameters/Idempotency-Key"}]
      responses: {"204": {description: Deleted. Gridmapd-Version has the new version.}, default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/check:
    post:
      operationId: checkPaths
      summary: Sweep a footprint along many paths, and tell whether each is free, unknown or blocked
      parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/preset"}, {$ref: "#/components/parameters/radius"},
        {$ref: "#/components/parameters/fill"}, {$ref: "#/components/parameters/start_radius"}, {$ref: "#/components/parameters/object_size"},
        {$ref: "#/components/parameters/max_slope"}, {$ref: "#/components/parameters/max_step"},
        {$ref: "#/components/parameters/max_roughness"}, {$ref: "#/components/parameters/robot_height"},
        {$ref: "#/components/parameters/robot_radius"}, {$ref: "#/components/parameters/inflation_radius"},
        {$ref: "#/components/parameters/cost_scaling_factor"}, {$ref: "#/components/parameters/unit"}, {$ref: "#/components/parameters/z_unit"},
        {$ref: "#/components/parameters/channels"}, {$ref: "#/components/parameters/layer.NAME"}, {$ref: "#/components/parameters/block"},
        {name: footprint, in: query, explode: false, example: [0.4, 0, -0.3, 0.3, -0.3, -0.3],
          schema: {type: array, items: {type: number}, minItems: 6, maxItems: 514}, description: "X,Y,X,Y,..., unless the body has it."},
        {name: format, in: query, example: npy, schema: {type: string, enum: [json, npy], default: json}, description: Of the answer.}]
      requestBody:
        required: true
        content:
          application/json:
            example: {footprint: [[0.4, 0], [-0.3, 0.3], [-0.3, -0.3]], paths: [[[0, 0, 0], [1, 0, 0.2]]]}
            schema:
              type: object
              required: [paths]
              additionalProperties: false
              properties:
                footprint: {type: array, items: {$ref: "#/components/schemas/Pair"}, minItems: 3, maxItems: 257,
                  description: "The corners of a simple polygon, in the robot's frame."}
                paths: {type: array, description: "Each is a list of X,Y,YAW in the map's frame, with yaw in radians.",
                  items: {type: array, items: {type: array, items: {type: number}, minItems: 3, maxItems: 3}}}
          application/x-npy: {schema: {type: string, format: binary, description: "float32 or float64 of shape (paths, poses, 3)."}}
      responses:
        "200":
          description: A verdict for each path. As NPY, int32 pairs of the verdict (0 free, 1 unknown, 2 blocked) and at (-1 if free).
          content:
            application/x-npy: {}
            application/json:
              schema: {type: object, required: [paths], properties: {paths: {type: array, items: {type: object, required: [verdict, at],
                properties: {verdict: {enum: [free, unknown, blocked]},
                  at: {type: [integer, "null"], description: The last pose before it first touches such a cell; 0 if it starts on one.}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/maps/{name}/events:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: watchMap
      summary: A server-sent event for each version, without end
      parameters: [{name: Last-Event-ID, in: header, schema: {type: string}, description: Resume after this version.}]
      responses: {"200": {description: "Each has version, grid and stamp.", content: {text/event-stream: {}}},
        default: {$ref: "#/components/responses/Problem"}}
  /v1/maps/{name}/state:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: exportState
      summary: Export the exact state, with the sensor's last position
      parameters: [{$ref: "#/components/parameters/If-None-Match"}, {$ref: "#/components/parameters/window"}]
      responses: {"200": {description: The state., content: {application/vnd.gridmapd.state: {}}},
        "304": {$ref: "#/components/responses/Unchanged"}, default: {$ref: "#/components/responses/Problem"}}
    post:
      operationId: mergeState
      summary: Merge a state in; 409 if its cells do not line up
      parameters: [{$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/State"}
      responses: {"200": {$ref: "#/components/responses/Map"}, default: {$ref: "#/components/responses/Problem"}}
    put:
      operationId: mergeStateUpload
      summary: The same, as curl -T sends it
      parameters: [{$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/State"}
      responses: {"200": {$ref: "#/components/responses/Map"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/layers:
    get:
      operationId: listLayers
      summary: List the layers, and the options that they read
      responses: {"200": {$ref: "#/components/responses/Layers"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/options:
    get:
      operationId: listOptions
      summary: List the options, with their built-in defaults, and the names of the presets
      responses: {"200": {$ref: "#/components/responses/Options"}, default: {$ref: "#/components/responses/Problem"}}
  /v1/buffers:
    get:
      operationId: describeBuffers
      summary: Where to ask for shared memory, and how much is in use
      responses: {"200": {$ref: "#/components/responses/Buffers"}, default: {$ref: "#/components/responses/Problem"}}
    post:
      operationId: makeBuffer
      summary: Make a shared buffer, over a Unix socket; its descriptors come with an interim 100
      parameters: [{name: bytes, in: query, required: true, example: 4096, schema: {type: integer, minimum: 1}},
        {name: device, in: query, schema: {enum: [cpu, cuda]}, description: "With cuda, the memory is on the GPU; otherwise it is on the host."}]
      responses: {"201": {$ref: "#/components/responses/Buffer"}, default: {$ref: "#/components/responses/Problem"}}
  /healthz:
    get:
      operationId: health
      summary: Whether the backend works
      security: []
      responses: {"200": {$ref: "#/components/responses/Health"}, default: {$ref: "#/components/responses/Problem"}}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      responses: {"200": {description: The text format., content: {text/plain: {}}}, default: {$ref: "#/components/responses/Problem"}}
  /openapi.json:
    get:
      operationId: specAsJson
      summary: This document
      security: []
      responses: {"200": {description: As JSON., content: {application/json: {schema: {type: object}}}},
        default: {$ref: "#/components/responses/Problem"}}
  /openapi.yaml:
    get:
      operationId: specAsYaml
      summary: This document
      security: []
      responses: {"200": {description: As YAML., content: {application/yaml: {}}}, default: {$ref: "#/components/responses/Problem"}}
  /:
    get:
      operationId: viewer
      summary: The viewer, for a browser
      security: []
      responses: {"200": {description: Its page., content: {text/html: {}}}, default: {$ref: "#/components/responses/Problem"}}
  /viewer/{file}:
    get:
      operationId: viewerFile
      summary: The viewer's scripts and style
      security: []
      parameters: [{name: file, in: path, required: true, example: app.js, schema: {type: string}}]
      responses: {"200": {description: The file., content: {text/javascript: {}, text/css: {}, text/html: {}}},
        default: {$ref: "#/components/responses/Problem"}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the daemon has a token_file.}

  parameters:
    name: {name: name, in: path, required: true, example: yard,
      schema: {type: string, pattern: "^[A-Za-z0-9_-][A-Za-z0-9_.-]*$", maxLength: 100}}
    Idempotency-Key: {name: Idempotency-Key, in: header, schema: {type: string, minLength: 1, maxLength: 255},
      description: A change with a key that the map has seen is not made again.}
    If-None-Match: {name: If-None-Match, in: header, schema: {type: string}, description: An earlier ETag.}
    resolution: {name: resolution, in: query, example: 0.5,
      schema: {type: [number, string], pattern: "^auto$", minimum: 0.000000001, maximum: 1000000000, default: 0.1},
      description: "A cell's side, in the points' unit; or auto to suit the points, but not for a map."}
    crop: {name: crop, in: query, explode: false, example: [0, 0, 4, 4],
      schema: {type: array, items: {type: number}, minItems: 4, maxItems: 4},
      description: "Make only the cells that XMIN,YMIN,XMAX,YMAX touches. The whole grid may then be past max_cells."}
    unit: {name: unit, in: query, example: ft, schema: {type: string, enum: [m, ft, us-ft]},
      description: "The unit of x and y. Otherwise that of the coordinate system, or m."}
    z_unit: {name: z_unit, in: query, example: m, schema: {type: string, enum: [m, ft, us-ft]},
      description: "The unit of heights. Otherwise that of the coordinate system, or that of x and y."}
    bounds: {name: bounds, in: query, example: "0,0,4,4", schema: {type: string},
      description: "XMIN,YMIN,XMAX,YMAX, grown to whole cells; or auto, but not for a map."}
    size: {name: size, in: query, example: 40x40, schema: {type: string, default: "600x600"},
      description: "WIDTHxHEIGHT in cells, in place of bounds."}
    center: {name: center, in: query, explode: false, example: [0, 0],
      schema: {type: array, items: {type: number}, minItems: 2, maxItems: 2},
      description: "X,Y that the grid lies around. With a batch, only if the map follows."}
    pose: {name: pose, in: query, explode: false, example: [0, 0, 0, 0, 0, 0, 1],
      schema: {type: array, items: {type: number}, minItems: 7, maxItems: 16},
      description: "Into the map's frame, as X,Y,Z,QX,QY,QZ,QW or a 3x4 or 4x4 matrix by rows."}
    end_pose: {name: end_pose, in: query, explode: false, example: [0.1, 0, 0, 0, 0, 0, 1],
      schema: {type: array, items: {type: number}, minItems: 7, maxItems: 16},
      description: "The pose at the sweep's end. pose then holds at its start, and each point gets the pose of its own time."}
    span: {name: span, in: query, explode: false, example: [0, 0.1], schema: {type: array, items: {type: number}, minItems: 2, maxItems: 2},
      description: "The time field's values at pose and at end_pose. By default, the points' least and greatest."}
    time: {name: time, in: query, example: t, schema: {type: string},
      description: "The field with each point's time. By default t, time, timestamp, offset_time or time_nsec."}
    sensor: {name: sensor, in: query, explode: false, example: [0, 0, 2],
      schema: {type: array, items: {type: number}, minItems: 3, maxItems: 3}, description: "X,Y,Z of the sensor in the points' frame."}
    zmin: {name: zmin, in: query, example: -5, schema: {type: number}, description: "Drop points below this height in the map's frame."}
    zmax: {name: zmax, in: query, example: 5, schema: {type: number}, description: "Drop points above this height in the map's frame."}
    ceiling: {name: ceiling, in: query, example: 3, schema: {type: number}, description: "Drop points more than this above the sensor."}
    min_range: {name: min_range, in: query, example: 0.1, schema: {type: number, minimum: 0, default: 0},
      description: "Drop points nearer to the sensor."}
    max_range: {name: max_range, in: query, example: 80, schema: {type: number, minimum: 0},
      description: "Drop points further from the sensor."}
    exclude: {name: exclude, in: query, explode: false, example: [-1, -1, -1, 0, 0, 0],
      schema: {type: array, items: {type: number}, minItems: 6, maxItems: 6},
      description: "Drop the box XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX in the points' frame."}
    classes: {name: classes, in: query, example: "2,9", schema: {type: string}, description: "Classes to keep (2,9) or to drop (-7,-18)."}
    returns: {name: returns, in: query, example: last, schema: {type: string}, description: "Returns to keep, as first, last or numbers."}
    input: {name: input, in: query, example: json, schema: {type: string, enum: [raw, json, text, pcd, ply, las, laz, npy, pointcloud2, png, image]},
      description: "The body's format, which is otherwise told from its content."}
    fields: {name: fields, in: query, example: xyz, schema: {type: string},
      description: "The layout of headerless binary, as xyzi or x:f32@0,...; or the columns of text."}
    stride: {name: stride, in: query, example: 12, schema: {type: integer, minimum: 1},
      description: "Bytes from one headerless point to the next."}
    endian: {name: endian, in: query, example: little, schema: {type: string, enum: [little, big], default: little},
      description: "The byte order of headerless binary."}
    value: {name: value, in: query, example: z, schema: {type: string},
      description: "The field whose statistics are taken in place of z. Not for maps."}
    decimal_mark: {name: decimal_mark, in: query, example: point, schema: {type: string, enum: [point, comma]},
      description: "For text; otherwise told from the numbers."}
    intrinsics: {name: intrinsics, in: query, example: "585,585,320,240", schema: {type: string},
      description: "FX,FY,CX,CY, or the 3x3 matrix. The body is then a depth image: a 16-bit PNG, a 2D NPY, a sensor_msgs/Image or raw pixels."}
    depth_scale: {name: depth_scale, in: query, example: 0.0002, schema: {type: number, minimum: 1.0e-12, maximum: 1000000},
      description: "The length of a stored depth of 1; otherwise 0.001 for whole numbers and 1 for floats."}
    width: {name: width, in: query, example: 640, schema: {type: integer, minimum: 1, maximum: 32768},
      description: "The pixels in a row of a headerless depth image."}
    layers: {name: layers, in: query, example: "count,max", schema: {type: string},
      description: "Up to 32 of the names that /v1/layers lists, or that channels and layer.NAME make. Otherwise the format chooses: for most, count,min,max,mean,variance."}
    format: {name: format, in: query, example: sparse,
      schema: {type: string, enum: [json, sparse, summary, csv, text, npy, arrays, png, geotiff, cog, nav2], default: json},
      description: "The answer's form. Otherwise Accept chooses, and else it is json."}
    window: {name: window, in: query, explode: false, example: [0, 0, 1, 1],
      schema: {type: array, items: {type: number}, minItems: 4, maxItems: 4},
      description: "Only the cells that XMIN,YMIN,XMAX,YMAX touches."}
    decimals: {name: decimals, in: query, example: 2, schema: {type: integer, minimum: 0, maximum: 9},
      description: "Digits after the point in text; otherwise 4, and 8 for variances."}
    dtype: {name: dtype, in: query, example: float64, schema: {type: string, enum: [float32, float64], default: float32},
      description: "For npy, arrays, geotiff and cog."}
    colormap: {name: colormap, in: query, example: magma, schema: {type: string, enum: [viridis, magma, terrain, diverging, gray]},
      description: "For png and text."}
    range: {name: range, in: query, example: "0,2", schema: {type: string, default: "auto"},
      description: "LOW,HIGH at the ends of a picture's scale."}
    shade: {name: shade, in: query, example: max, schema: {type: string, default: "false"},
      description: "Relief in a png, as true, false or the layer to take it from."}
    columns: {name: columns, in: query, example: 60, schema: {type: integer, minimum: 20, maximum: 1000, default: 80},
      description: "The terminal's width, for text."}
    crs: {name: crs, in: query, example: "EPSG:32633", schema: {type: string},
      description: "The grid's coordinate system, in place of the file's or the map's: EPSG:N, EPSG:N+M with one of heights, or none."}
    compress: {name: compress, in: query, example: deflate, schema: {type: string, enum: [none, deflate, lzw, zstd]},
      description: "Otherwise none for geotiff, and deflate for cog."}
    follow: {name: follow, in: query, example: true, schema: {type: boolean, default: false},
      description: "Centre the window on each batch's center, or else its pose, or else its sensor."}
    persist: {name: persist, in: query, example: interval, schema: {type: string, enum: [sync, interval, never], default: sync},
      description: "When changes reach the disk."}
    max_age: {name: max_age, in: query, example: 60, schema: {type: number, exclusiveMinimum: 0},
      description: "Forget a cell that has had no point for this many seconds."}
    max_disk: {name: max_disk, in: query, example: 2G, schema: {type: string},
      description: "The size of the map's file past which its oldest tiles go, such as 500M or 2G; 1M at least."}
    variance_growth: {name: variance_growth, in: query, example: 0.001, schema: {type: number, minimum: 0, maximum: 1000, default: 0.00001},
      description: "What each second adds to elevation_variance."}
    noise: {name: noise, in: query, example: depth, schema: {type: string, enum: [lidar, depth, kinect], default: lidar},
      description: "The sensor's noise model. A depth image's is depth, unless one is given."}
    noise_floor: {name: noise_floor, in: query, example: 0.02, schema: {type: number, minimum: 0, maximum: 1000, default: 0.01},
      description: "A deviation that each measurement has besides."}
    gate: {name: gate, in: query, example: 4, schema: {type: number, minimum: 0, maximum: 1000000000, default: 3},
      description: "An outlier is more than this many deviations from the estimate."}
    min_jump: {name: min_jump, in: query, example: 0.1, schema: {type: number, minimum: 0, default: 0.08},
      description: "An outlier is also more than this far from the estimate."}
    clear_rays: {name: clear_rays, in: query, example: true, schema: {type: boolean, default: false},
      description: "Remove what the batch's rays pass through."}
    clear_range: {name: clear_range, in: query, example: 10, schema: {type: number, minimum: 0, maximum: 10000, default: 20},
      description: "How far from the sensor rays clear."}
    clear_after: {name: clear_after, in: query, example: 2, schema: {type: integer, minimum: 1, maximum: 1000, default: 3},
      description: "How many batches must see through a cell."}
    align: {name: align, in: query, example: true, schema: {type: boolean, default: false},
      description: "Fit each batch's height, roll and pitch to the map before fusing it."}
    radius: {name: radius, in: query, example: 0.5, schema: {type: number, minimum: 0, maximum: 1000000, default: 0},
      description: "How far slope, normals, roughness and step look each way; one cell at least."}
    fill: {name: fill, in: query, example: 0.5, schema: {type: number, minimum: 0, maximum: 1000000, default: 0},
      description: "The widest gap that is closed."}
    start_radius: {name: start_radius, in: query, example: 0.5, schema: {type: number, minimum: 0, maximum: 1000000, default: 0},
      description: "The blind spot where the map began, which is taken as a plane. Above 0, rays are cast."}
    object_size: {name: object_size, in: query, example: 16, schema: {type: number, minimum: 0, maximum: 1000000, default: 16},
      description: "The width of the widest thing that is not ground."}
    channels: {name: channels, in: query, example: "level=z:top", schema: {type: string},
      description: "Up to 16 of [NAME=]FIELD:RULE, each kept as a layer. The rules are mean, min, max, top and vote. A map's are fixed when it is made."}
    layer.NAME: {name: layer.NAME, in: query, example: "max - min", schema: {type: string, maxLength: 2000},
      description: "A formula over other layers, which makes a layer. Put its name in place of NAME; there may be 32."}
    block: {name: block, in: query, example: "range > 2", schema: {type: string, maxLength: 2000},
      description: "A formula. Cells where it holds are blocked in traversability, occupancy, distance and cost."}
    max_slope: {name: max_slope, in: query, example: 25, schema: {type: number, minimum: 0.001, maximum: 90, default: 25},
      description: "The steepest slope that the robot drives on."}
    max_step: {name: max_step, in: query, example: 0.1, schema: {type: number, minimum: 0.0001, maximum: 1000000, default: 0.1},
      description: "The tallest ledge that the robot gets over."}
    max_roughness: {name: max_roughness, in: query, example: 0.1, schema: {type: number, minimum: 0.0001, maximum: 1000000, default: 0.1},
      description: "The roughest ground that the robot drives on."}
    robot_height: {name: robot_height, in: query, example: 1, schema: {type: number, minimum: 0.001, maximum: 1000000, default: 1},
      description: "The robot passes under what is higher above the ground."}
    robot_radius: {name: robot_radius, in: query, example: 0.1, schema: {type: number, minimum: 0, maximum: 1000000, default: 0.1},
      description: "The robot's inscribed radius."}
    inflation_radius: {name: inflation_radius, in: query, example: 0.55,
      schema: {type: number, minimum: 0, maximum: 1000000, default: 0.55}, description: "How far cost reaches from a blocked cell."}
    cost_scaling_factor: {name: cost_scaling_factor, in: query, example: 10,
      schema: {type: number, minimum: 0, maximum: 1000000, default: 10}, description: "How fast cost falls beyond robot_radius."}
    preset: {name: preset, in: query, example: wheeled, schema: {type: string},
      description: "A named set of options from the configuration. The request's own win."}
    from: {name: from, in: query, schema: {type: string}, description: "ID,OFFSET,LENGTH in a shared buffer, which stands for the body."}
    into: {name: into, in: query, schema: {type: string}, description: "The ID of a shared buffer that takes the answer. A GPU buffer takes only the values of npy or arrays."}
    stamp: {name: stamp, in: query, example: 12.5, schema: {type: number, minimum: -100000000000, maximum: 100000000000},
      description: "The batch's time, in seconds."}
    since: {name: since, in: query, example: 0, schema: {type: integer, minimum: 0},
      description: "Only the cells that changed after this version, as sparse or csv."}
    method: {name: method, in: query, example: bilinear, schema: {type: string, enum: [nearest, bilinear], default: nearest},
      description: "How values between cell centres are found."}

  requestBodies:
    Points:
      description: In any input format, plain, gzip or zstd. The content tells which. Left out with `from`.
      content:
        application/json:
          example: [[0.2, 0.1, 1], [0.3, 0.4, 2], [1.5, 0.5, 7]]
          schema:
            anyOf:
              - {type: array, items: {type: array, items: {type: [number, "null"]}, minItems: 3}}
              - {type: array, items: {type: [object, number]}}
              - {type: object}
        application/octet-stream: {schema: {type: string, format: binary}}
    State:
      required: true
      content: {application/octet-stream: {schema: {type: string, format: binary}}}

  responses:
    Problem:
      description: An RFC 9457 problem. A 503 comes with Retry-After, and a 401 with WWW-Authenticate.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unchanged: {description: The map is still at the version of If-None-Match.}
    Cells:
      description: The cells, in the format asked for. Empty if they went into a host buffer, and without their values if those went into a GPU buffer.
      headers:
        Server-Timing: {required: true, schema: {type: string}}
        Gridmapd-Backend: {required: true, schema: {type: string, enum: [gpu, cpu]}}
        Gridmapd-Version: {description: The map's version., schema: {type: integer}}
        Gridmapd-Warning: {description: One for each warning., schema: {type: string}}
        Gridmapd-Into: {description: The bytes that were put in the shared buffer., schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Cells"}}, application/x-npy: {}, application/vnd.gridmapd.arrays: {},
        text/csv: {},
        text/plain: {}, image/png: {}, image/tiff: {}, application/x-tar: {}}
    Cell: {description: One cell., content: {application/json: {schema: {$ref: "#/components/schemas/Cell"}}}}
    Samples: {description: The values., content: {application/json: {schema: {$ref: "#/components/schemas/Samples"}},
      application/x-npy: {}, application/vnd.gridmapd.arrays: {}}}
    Map: {description: The map., content: {application/json: {schema: {$ref: "#/components/schemas/Map"}}}}
    Maps: {description: The maps., content: {application/json: {schema: {$ref: "#/components/schemas/Maps"}}}}
    Layers: {description: The layers., content: {application/json: {schema: {$ref: "#/components/schemas/Layers"}}}}
    Options: {description: The options., content: {application/json: {schema: {$ref: "#/components/schemas/Options"}}}}
    Buffers: {description: The usage., content: {application/json: {schema: {$ref: "#/components/schemas/Buffers"}}}}
    Buffer: {description: The buffer., content: {application/json: {schema: {$ref: "#/components/schemas/Buffer"}}}}
    Health: {description: It works., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}

  schemas:
    Polygon: {type: object, required: [type, coordinates],
      description: "In the map's frame: the outline, and then any holes. Each ring ends with its first position.",
      properties: {type: {const: Polygon}, coordinates: {type: array, minItems: 1,
        items: {type: array, minItems: 4, items: {type: array, items: {type: number}, minItems: 2, maxItems: 3}}}}}
    Zone: {type: object, required: [type, geometry],
      properties: {type: {const: Feature}, id: {type: string}, geometry: {$ref: "#/components/schemas/Polygon"}}}
    Count: {type: integer, minimum: 0}
    Value: {type: [number, "null"]}
    Pair: {type: array, items: {type: number}, minItems: 2, maxItems: 2}
    Values: {type: array, items: {$ref: "#/components/schemas/Value"}}
    Texts: {type: array, items: {type: string}}
    Problem: {type: object, additionalProperties: false, required: [status, title, detail],
      properties: {status: {type: integer}, title: {type: string}, detail: {type: string}}}
    Grid: {type: object, additionalProperties: false, required: [origin, resolution, width, height],
      properties: {origin: {$ref: "#/components/schemas/Pair"}, resolution: {type: number}, width: {$ref: "#/components/schemas/Count"},
        height: {$ref: "#/components/schemas/Count"}}}
    Crs: {type: object, additionalProperties: false, required: [geographic, geotiff],
      properties: {code: {type: string}, name: {type: string}, wkt: {type: string}, geographic: {type: boolean},
        geotiff: {type: object, required: [keys, doubles, ascii], description: The three tags of a GeoTIFF's keys.}}}
    Units: {type: object, additionalProperties: false, required: [xy, z], description: In metres. Left out if both are 1.,
      properties: {xy: {type: number}, z: {type: number}}}
    Points: {type: object, additionalProperties: false, required: [received, binned, outside, filtered, invalid],
      properties: {received: {$ref: "#/components/schemas/Count"}, binned: {$ref: "#/components/schemas/Count"},
        outside: {$ref: "#/components/schemas/Count"}, filtered: {$ref: "#/components/schemas/Count"},
        invalid: {$ref: "#/components/schemas/Count"}}}
    Stats: {type: object, additionalProperties: false, required: [cells, min, max, mean, stddev],
      properties: {cells: {$ref: "#/components/schemas/Count"}, min: {$ref: "#/components/schemas/Value"},
        max: {$ref: "#/components/schemas/Value"}, mean: {$ref: "#/components/schemas/Value"},
        stddev: {$ref: "#/components/schemas/Value"}}}
    Alignment: {type: object, additionalProperties: false, required: [corrected, height, roll, pitch, cells, offset],
      properties: {corrected: {type: boolean}, height: {type: number}, roll: {type: number}, pitch: {type: number},
        cells: {$ref: "#/components/schemas/Count"}, offset: {type: number}, reason: {type: string}}}
    Cells: {type: object, additionalProperties: false, required: [grid, stats, warnings],
      properties: {grid: {$ref: "#/components/schemas/Grid"}, version: {$ref: "#/components/schemas/Count"},
        crs: {$ref: "#/components/schemas/Crs"}, units: {$ref: "#/components/schemas/Units"},
        input: {type: object, required: [format]}, points: {$ref: "#/components/schemas/Points"}, alignment: {$ref: "#/components/schemas/Alignment"},
        stats: {type: object, additionalProperties: {$ref: "#/components/schemas/Stats"}}, warnings: {$ref: "#/components/schemas/Texts"},
        layers: {type: object, additionalProperties: {type: array, items: {$ref: "#/components/schemas/Values"}}},
        cells: {type: object, additionalProperties: {$ref: "#/components/schemas/Values"}}}}
    Cell: {type: object, additionalProperties: false, required: [col, row, layers],
      properties: {col: {type: integer}, row: {type: integer},
        layers: {type: object, additionalProperties: {$ref: "#/components/schemas/Value"}}}}
    Samples: {type: object, additionalProperties: false, required: [layers],
      properties: {layers: {type: object, additionalProperties: {$ref: "#/components/schemas/Values"}}}}
    Map: {type: object, additionalProperties: false, required: [name, grid, version, stamp, storage, extent, options],
      properties: {name: {type: string}, grid: {$ref: "#/components/schemas/Grid"}, version: {$ref: "#/components/schemas/Count"},
        stamp: {$ref: "#/components/schemas/Value"}, storage: {type: string, enum: [disk, memory]},
        crs: {$ref: "#/components/schemas/Crs"}, units: {$ref: "#/components/schemas/Units"},
        last_sensor: {type: array, items: {$ref: "#/components/schemas/Value"}, minItems: 3, maxItems: 3,
          description: "Where the last batch's sensor was, in the map's frame. Absent before the first batch."},
        extent: {$ref: "#/components/schemas/Grid"}, options: {type: object}, warnings: {$ref: "#/components/schemas/Texts"}}}
    DamagedMap: {type: object, additionalProperties: false, required: [name, error],
      properties: {name: {type: string}, error: {type: string}}}
    Maps: {type: object, additionalProperties: false, required: [maps],
      properties: {maps: {type: array, items: {oneOf: [{$ref: "#/components/schemas/Map"}, {$ref: "#/components/schemas/DamagedMap"}]}}}}
    Layer: {type: object, additionalProperties: false, required: [name, unit, meaning, options, rasterize, maps],
      properties: {name: {type: string}, unit: {type: string}, meaning: {type: string}, options: {$ref: "#/components/schemas/Texts"},
        rasterize: {type: boolean}, maps: {type: boolean}}}
    Option: {type: object, additionalProperties: false, required: [name, unit, meaning, default],
      properties: {name: {type: string}, unit: {type: string}, meaning: {type: string}, default: {type: [number, string, boolean, "null"]},
        min: {$ref: "#/components/schemas/Value"}, max: {$ref: "#/components/schemas/Value"}, max_cells: {$ref: "#/components/schemas/Count"}}}
    Options: {type: object, additionalProperties: false, required: [options, presets],
      properties: {options: {type: array, items: {$ref: "#/components/schemas/Option"}}, presets: {$ref: "#/components/schemas/Texts"}}}
    Layers: {type: object, additionalProperties: false, required: [layers, options],
      properties: {layers: {type: array, items: {$ref: "#/components/schemas/Layer"}},
        options: {type: array, items: {$ref: "#/components/schemas/Option"}}}}
    Buffers: {type: object, additionalProperties: false, required: [socket, buffers, bytes, limit],
      properties: {socket: {type: [string, "null"]}, buffers: {$ref: "#/components/schemas/Count"},
        bytes: {$ref: "#/components/schemas/Count"}, limit: {$ref: "#/components/schemas/Count"},
        cuda: {type: object, description: "The GPU buffers, if the daemon can lend any.", additionalProperties: false,
          required: [uuid, buffers, bytes, limit],
          properties: {uuid: {type: string}, buffers: {$ref: "#/components/schemas/Count"},
            bytes: {$ref: "#/components/schemas/Count"}, limit: {$ref: "#/components/schemas/Count"}}}}}
    Buffer: {type: object, additionalProperties: false, required: [buffer, bytes],
      properties: {buffer: {type: string}, bytes: {$ref: "#/components/schemas/Count"},
        uuid: {type: string, description: "Of a GPU buffer's device."}}}
    Health: {type: object, additionalProperties: false, required: [status, backend, device, version],
      properties: {status: {const: ok}, backend: {type: string, enum: [gpu, cpu]}, device: {type: string}, why_no_gpu: {type: string},
        version: {type: string}}}
