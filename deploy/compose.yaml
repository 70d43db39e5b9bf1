# `docker compose up --detach` runs the bot alone. Settings go in deploy/.env.
# With POSTGRES_PASSWORD and COMPOSE_PROFILES=machines there, workers run the jobs. See docs/deploying.md.
name: tercet

x-tercet: &tercet
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file:
    - path: .env
      required: false
  environment:
    TERCET_HOME: /data
    TERCET_DATABASE_URL: ${TERCET_DATABASE_URL:-${POSTGRES_PASSWORD:+postgresql://tercet:${POSTGRES_PASSWORD}@postgres/tercet}}
    TERCET_TEMPORAL_ADDRESS: ${TERCET_TEMPORAL_ADDRESS:-${POSTGRES_PASSWORD:+temporal:7233}}
    TERCET_QDRANT_URL: ${TERCET_QDRANT_URL:-${POSTGRES_PASSWORD:+http://qdrant:6333}}
  extra_hosts: ["host.docker.internal:host-gateway"]  # For a model server on the host.
  depends_on:
    postgres: {condition: service_healthy, required: false}
    temporal: {condition: service_healthy, required: false}
    qdrant: {condition: service_started, required: false}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: ["/tmp:exec"]
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  # Makes Docker's seccomp profile allow pidfd_getfd, for sandlock. The process is not root, and gets no capability.
  cap_add: [SYS_PTRACE]

services:
  bot:
    <<: *tercet
    volumes: ["data:/data", "cache:/cache"]

  worker:
    <<: *tercet
    profiles: [machines]
    command: [worker]
    scale: 2
    # The bot's home gives them its settings and teams. A cache names an embedded model's port, so each has its own.
    volumes: ["data:/data", /cache]

  postgres:
    image: postgres:17
    profiles: [machines]
    environment:
      POSTGRES_USER: tercet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tercet]
      interval: 5s
      retries: 24
    restart: unless-stopped

  # The dev server, with no volume: PostgreSQL holds the jobs, and the bot hands them over again.
  temporal:
    image: temporalio/temporal:1.7.0
    profiles: [machines]
    command:
      - server
      - start-dev
      - --headless
      - --ip=0.0.0.0
      - --dynamic-config-value=matching.enableFairness=true
      - --dynamic-config-value=matching.numTaskqueueReadPartitions=1
      - --dynamic-config-value=matching.numTaskqueueWritePartitions=1
    healthcheck:
      test: [CMD, temporal, operator, cluster, health, --address, "127.0.0.1:7233"]
      interval: 5s
      retries: 24
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1.21.0
    profiles: [machines]
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]
    restart: unless-stopped

volumes:
  data:
  cache:
  postgres:
  qdrant:
