# UNTESTED: no container engine has built this file. The .deb that it makes and installs is tested.
#   podman build -t gridmapd .
#   podman run --device nvidia.com/gpu=all -p 8600:8600 -v maps:/var/lib/gridmapd \
#     -v ./tokens:/etc/gridmapd/tokens:ro gridmapd
FROM docker.io/nvidia/cuda:12.6.3-devel-ubuntu24.04 AS build
COPY . /source
RUN /source/run package

# The CUDA runtime is linked in, and the engine brings the driver. There is no LASzip, so no LAZ.
# The .deb brings PROJ, its database and libgeotiff.
FROM docker.io/library/ubuntu:24.04
COPY --from=build /source/build/gridmapd_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/gridmapd_*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o gridmapd -g gridmapd /var/lib/gridmapd
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    GRIDMAPD_CONFIG=/etc/gridmapd/gridmapd.conf \
    GRIDMAPD_LISTEN=0.0.0.0:8600 \
    GRIDMAPD_STATE_DIR=/var/lib/gridmapd \
    GRIDMAPD_TOKEN_FILE=/etc/gridmapd/tokens
USER gridmapd
VOLUME /var/lib/gridmapd
EXPOSE 8600
ENTRYPOINT ["gridmapd"]
