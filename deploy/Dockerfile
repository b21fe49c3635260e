# bin/image uses it, with a package that it has built. Alone, from the root of the checkout: docker build -f deploy/Dockerfile -t runix:0.1.0 .
FROM maven:3-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 bin/package

FROM scratch AS packages
COPY --from=build /src/target/packages /

FROM debian:trixie-slim
RUN groupadd --gid 7480 runix \
    && useradd --uid 7480 --gid runix --home-dir /var/lib/runix --create-home runix
RUN --mount=from=packages,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/runix_*.deb \
    && rm -rf /var/lib/apt/lists/*
# A mount needs root, /dev/fuse and SYS_ADMIN. Masters and workers need none of them.
USER 7480:7480
ENTRYPOINT ["runix"]
CMD ["--help"]
