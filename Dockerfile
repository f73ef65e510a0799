# The image holds the binary and the libraries that it loads. See docs/deploy.md.

FROM docker.io/library/rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip
WORKDIR /src
COPY . .
ARG HARDPAN_MODEL=""
RUN cargo build --release --locked && deploy/image/rootfs.sh target/release/hardpan /rootfs

# `--build-context rootfs=DIR` replaces this stage, so that nothing is pulled or compiled.
FROM scratch AS rootfs
COPY --from=build /rootfs/ /

FROM scratch
LABEL org.opencontainers.image.title="hardpan" org.opencontainers.image.licenses="Apache-2.0"
COPY --from=rootfs / /
USER 65532:65532
WORKDIR /work
# A container's own loopback is out of reach. On this address, `serve` refuses to start without a token.
ENV PATH=/usr/local/bin HARDPAN_BIND=0.0.0.0 HARDPAN_DATA_DIR=/data
EXPOSE 8765
ENTRYPOINT ["/usr/local/bin/hardpan"]
CMD ["mcp"]
