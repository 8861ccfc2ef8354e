# From the repository's root: docker build -f deploy/Dockerfile -t framestep:0.2.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked -p framestep \
    && install -D -t /built target/release/framestep target/release/framestepd

# glibc, since that is where the store's flush has been tried against power cuts.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 framestep \
    && useradd --uid 65532 --gid 65532 --no-log-init --home-dir /var/lib/framestep framestep \
    && install -d -o framestep -g framestep /var/lib/framestep
COPY --from=build /built/ /usr/local/bin/
USER 65532:65532
VOLUME /var/lib/framestep
EXPOSE 7224
CMD ["framestepd", "--listen=0.0.0.0:7224", "--data-dir=/var/lib/framestep/store", \
     "--tokens-file=/run/secrets/framestep/tokens.toml", "--log-format=json"]
