# docs/install.md tells how to build and run this, and on which images it has been tried.
ARG BUILD_IMAGE=docker.io/nvidia/cuda:12.6.3-devel-ubuntu24.04
ARG RUN_IMAGE=docker.io/library/ubuntu:24.04

FROM $BUILD_IMAGE AS build
COPY . /source
RUN /source/run package

# The CUDA runtime is linked in, and the engine brings the driver. The .deb brings PROJ, its database and libgeotiff,
# and LASzip where the release has a package of it.
FROM $RUN_IMAGE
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
