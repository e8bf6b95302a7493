# Web, worker and Redis: `docker compose up --build`. More workers: `--scale worker=3`.
x-settings: &settings
  THETALAB_REDIS_URL: redis://redis:6379
  THETALAB_HOSTS: ${THETALAB_HOSTS:-localhost}
  # Redis holds everything in memory.
  THETALAB_TOTAL_MB: ${THETALAB_TOTAL_MB:-2000}
  THETALAB_WORKSPACE_MB: ${THETALAB_WORKSPACE_MB:-500}
  THETALAB_UPLOAD_MB: ${THETALAB_UPLOAD_MB:-200}
  # These come from the shell, if they are set there.
  THETALAB_PREFIX:
  THETALAB_KEEP_DAYS:
  THETALAB_WEB_WORKERS:
  THETALAB_JOBS:

services:
  web:
    build: .
    ports: ["${THETALAB_PORT:-127.0.0.1:8050}:8050"]
    environment:
      <<: *settings
      THETALAB_JOBS: 0
    depends_on: &redis
      redis: {condition: service_healthy}
    restart: unless-stopped

  worker:
    build: .
    command: [thetalab, worker]
    environment: *settings
    healthcheck: {disable: true}
    depends_on: *redis
    restart: unless-stopped

  redis:
    image: redis:7.4.2-bookworm
    # A change is on disk before it is confirmed.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, ""]
    volumes: [workspaces:/data]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 5s}
    restart: unless-stopped

volumes:
  workspaces:
