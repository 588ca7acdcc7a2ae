# docs/deploying.md says how to start this.
name: hedgelab

x-hedgelab: &hedgelab
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      EXTRA: ${HEDGELAB_EXTRA-train}
  environment:
    HEDGELAB_URL: https://${HEDGELAB_DOMAIN:?Set it in deploy/.env}
    HEDGELAB_SECRET_KEY: ${HEDGELAB_SECRET_KEY:?Set it in deploy/.env}
    DATABASE_URL: postgres://hedgelab:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres/hedgelab
    CELERY_BROKER_URL: redis://valkey:6379/0
  volumes: [data:/data]
  depends_on:
    postgres: {condition: service_healthy}
    valkey: {condition: service_started}
  init: true
  restart: unless-stopped

services:
  web:
    <<: *hedgelab
    command: [web, --bind=0.0.0.0:8000, --processes=4]
  worker:
    <<: *hedgelab
    command: [worker, default]
  model-worker:
    <<: *hedgelab
    command: [worker, models]
  training-worker:
    <<: *hedgelab
    command: [worker, training]
  scheduler:
    <<: *hedgelab
    command: [scheduler]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: hedgelab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hedgelab]
      interval: 3s
      retries: 20
    restart: unless-stopped

  # It keeps nothing, since the database has every job.
  valkey:
    image: valkey/valkey:8
    command: [valkey-server, --save, ""]
    restart: unless-stopped

  proxy:
    image: caddy:2
    environment:
      HEDGELAB_DOMAIN: ${HEDGELAB_DOMAIN:?Set it in deploy/.env}
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on: [web]
    restart: unless-stopped

volumes:
  certificates:
  data:
  postgres:
