# MinIO with a bucket named data, a master, a worker, and the bucket mounted on ./mnt/data. For trying things on one
# Linux host: members talk without TLS, and ports are published on loopback only.
name: runix

x-runix: &runix
  image: runix:0.1.0
  pull_policy: never
  restart: unless-stopped

x-environment: &environment
  AWS_ENDPOINT_URL: http://minio:9000
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: runix
  AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?choose a password of 8 or more characters}
  AWS_EC2_METADATA_DISABLED: "true"

services:
  minio:
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    entrypoint: [sh, -c, "mkdir -p /data/data && exec minio server /data --console-address :9001"]
    environment:
      MINIO_ROOT_USER: runix
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD}
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]
    volumes: ["minio:/data"]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 2s
      retries: 30

  token:
    image: runix:0.1.0
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    entrypoint: [sh, -c, "cd /var/lib/runix && umask 077 && { test -s token || head -c 32 /dev/urandom | base64 >token; }"]
    volumes: ["state:/var/lib/runix"]

  master:
    <<: *runix
    command: [master, /etc/runix/master.toml]
    environment:
      <<: *environment
      # For the commands that you run in it.
      RUNIX_MASTERS: master:7480
      RUNIX_TOKEN_FILE: /var/lib/runix/token
    ports: ["127.0.0.1:7482:7482"]
    volumes: ["state:/var/lib/runix", "./master.toml:/etc/runix/master.toml:ro"]
    depends_on:
      token: {condition: service_completed_successfully}
      minio: {condition: service_healthy}

  # It only holds the network and the shared memory of the worker and the mount, which a restart of their owner would replace.
  node:
    <<: *runix
    entrypoint: [sleep, infinity]
    init: true
    ipc: shareable
    shm_size: 1gb
    networks: {default: {aliases: [worker]}}
    depends_on:
      token: {condition: service_completed_successfully}

  worker:
    <<: *runix
    command: [worker, /etc/runix/worker.toml]
    environment: *environment
    network_mode: service:node
    ipc: service:node
    volumes: ["state:/var/lib/runix", "./worker.toml:/etc/runix/worker.toml:ro"]
    depends_on: [master]

  mount:
    <<: *runix
    command: [mount, --foreground, --allow-other, "s3://data", /mnt/data]
    user: root
    environment:
      RUNIX_MASTERS: master:7480
      RUNIX_TOKEN_FILE: /var/lib/runix/token
    # With the worker's network, shared memory and disk, it reads the cache's files directly.
    network_mode: service:node
    ipc: service:node
    devices: [/dev/fuse]
    cap_add: [SYS_ADMIN]
    security_opt: ["apparmor:unconfined"]
    volumes: ["state:/var/lib/runix:ro", "./mnt:/mnt:rshared"]
    depends_on: [worker]

volumes:
  minio:
  state:
