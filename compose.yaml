# Web, worker and Redis: `docker compose up --build`. More workers: `--scale worker=3`.
services:
  web:
    build: .
    ports: ["${THETALAB_PORT:-127.0.0.1:8050}:8050"]
    environment:
      THETALAB_REDIS_URL: redis://redis:6379
      THETALAB_JOBS: 0
      # Redis holds everything in memory.
      THETALAB_TOTAL_MB: &total ${THETALAB_TOTAL_MB:-2000}
    depends_on: &redis
      redis: {condition: service_healthy}
    restart: unless-stopped

  worker:
    build: .
    command: [thetalab, worker]
    environment:
      THETALAB_REDIS_URL: redis://redis:6379
      THETALAB_TOTAL_MB: *total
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
