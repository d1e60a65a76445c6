# The whole production stack on one machine. docs/operations.md says what docker/.env must hold.
name: buddybird

x-buddybird: &buddybird
  image: buddybird
  pull_policy: never
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  env_file: .env
  environment:
    BUDDYBIRD_ALLOWED_HOSTS: ${DOMAIN:?the name that phones call}
    BUDDYBIRD_SECRET_KEY: ${BUDDYBIRD_SECRET_KEY:?at least 50 random characters}
    DATABASE_URL: postgresql://buddybird:${POSTGRES_PASSWORD:?}@postgres/buddybird
    REDIS_URL: redis://redis:6379/0
    S3_BUCKET: buddybird
    S3_ENDPOINT_URL: http://s3:8333
    AWS_ACCESS_KEY_ID: buddybird
    AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?}
    AWS_DEFAULT_REGION: us-east-1
  # Only a cache, which spares each container the download and compilation of the models.
  volumes: [cache:/cache]
  depends_on:
    prepare: {condition: service_completed_successfully}

services:
  prepare:
    <<: *buddybird
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [prepare]
    restart: on-failure
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      s3: {condition: service_healthy}

  web:
    <<: *buddybird
    command: [run, web, --bind, "0.0.0.0:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 30s

  clips:
    <<: *buddybird
    command: [run, clips]
    deploy: {replicas: 2}

  evaluation:
    <<: *buddybird
    command: [run, evaluation]

  clock:
    <<: *buddybird
    command: [run, clock]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment: {DOMAIN: "${DOMAIN}"}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: buddybird
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [rows:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, buddybird]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It only wakes workers, so it keeps nothing.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway asks for a key, so only it listens beyond the container.
    command: >-
      server -s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
      -dir=/data -volume.max=0 -master.volumeSizeLimitMB=1024
    environment:
      AWS_ACCESS_KEY_ID: buddybird
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD}
    volumes: [files:/data]
    depends_on:
      synchronous-files: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

  # SeaweedFS never flushes an S3 write, even with `fs.configure -fsync`, so a power cut would lose audio that
  # phones were told is stored. This attribute, which new files inherit, has the file system flush each write.
  synchronous-files:
    image: debian:bookworm-slim
    command: [chattr, -R, +S, /data]
    network_mode: none
    volumes: [files:/data]

volumes:
  cache:
  certificates:
  files:
  rows:
