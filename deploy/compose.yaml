# A cluster on one host: PostgreSQL, Redis, two servers and two workers. See docs/deploying.md.
# The servers are published on loopback, at the ports that nginx.conf expects.
name: chatapp

x-chatapp: &chatapp
  build: ..
  init: true
  restart: unless-stopped
  stop_grace_period: 45s
  env_file: .env
  environment:
    CHATAPP_DATABASE_URL: postgresql://chatapp:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/chatapp
    CHATAPP_REDIS_URL: redis://redis
    CHATAPP_SECRET_KEY: ${CHATAPP_SECRET_KEY:?set it in deploy/.env}
    CHATAPP_PUBLIC_URL: ${CHATAPP_PUBLIC_URL:-http://localhost:8001}
    # A proxy on the host arrives from the network's gateway.
    CHATAPP_TRUSTED_PROXIES: 172.29.84.1
  volumes:
    - chatapp:/var/lib/chatapp
  ulimits:
    nofile: 65536
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  server1:
    <<: *chatapp
    ports: ["127.0.0.1:8001:8000"]

  server2:
    <<: *chatapp
    ports: ["127.0.0.1:8002:8000"]

  worker:
    <<: *chatapp
    command: [worker, --host, 0.0.0.0, --port, "8000"] # The port is for the health check and metrics.
    scale: 2

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: chatapp
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image sets up a new database, it already answers on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=chatapp]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""] # It carries only announcements, so there is nothing to keep.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

networks:
  default:
    ipam:
      config: [{subnet: 172.29.84.0/24, gateway: 172.29.84.1}]

volumes:
  chatapp:
  postgres:
