# Temporal with its UI, MinIO and standing workers on one machine. See docs/deploy.md.
name: passk

x-store-login:
  - &user ${AWS_ACCESS_KEY_ID:?choose a user name for MinIO, in deploy/.env}
  - &password ${AWS_SECRET_ACCESS_KEY:?choose a password for MinIO, in deploy/.env}

services:
  temporal:
    image: ${PASSK_TEMPORAL_IMAGE:-temporalio/temporal:1.7.0}
    command:
      - server
      - start-dev
      - --ip=0.0.0.0
      - --db-filename=/home/temporal/temporal.db
      - --sqlite-pragma=journal_mode=WAL
      - --sqlite-pragma=synchronous=FULL
      - --log-level=error
      - --dynamic-config-value=matching.numTaskqueueReadPartitions=1
      - --dynamic-config-value=matching.numTaskqueueWritePartitions=1
      - --dynamic-config-value=frontend.enableServerVersionCheck=false
    # Neither port asks for a login, so both stay on loopback unless PASSK_BIND says otherwise.
    ports:
      - ${PASSK_BIND:-127.0.0.1}:7233:7233
      - ${PASSK_BIND:-127.0.0.1}:8233:8233
    volumes:
      - temporal:/home/temporal
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace=default, "--address=127.0.0.1:7233"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  minio:
    image: ${PASSK_MINIO_IMAGE:-docker.io/pgsty/silo:RELEASE.2026-10-26T00-00-00Z@sha256:7bb2aff6b89efe1cb1303c10fc21d579447434ed06649ac9ec05a5e2dbf30ad7}
    # Some MinIO images run as another user, who could not open a volume that an earlier image wrote.
    user: "0:0"
    command: [server, --quiet, /data]
    environment:
      MINIO_ROOT_USER: *user
      MINIO_ROOT_PASSWORD: *password
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
    ports:
      - ${PASSK_BIND:-127.0.0.1}:9000:9000
    volumes:
      - minio:/data
    restart: unless-stopped

  worker:
    image: ${PASSK_WORKER_IMAGE:-passk-worker}
    build:
      context: ..
      dockerfile: deploy/worker.Dockerfile
      args:
        BASE_IMAGE: ${PASSK_BASE_IMAGE:-node:22-bookworm-slim}
    command: [worker, --listen=0.0.0.0:9464, "--slots=${PASSK_SLOTS:-32}"]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      PASSK_TEMPORAL_UI: http://${PASSK_BIND:-127.0.0.1}:8233
      PASSK_S3_ENDPOINT: http://minio:9000
      AWS_ACCESS_KEY_ID: *user
      AWS_SECRET_ACCESS_KEY: *password
    # Providers' keys, such as OPENAI_API_KEY.
    env_file:
      - path: providers.env
        required: false
    # Whoever holds this socket is root on the machine. Sandboxes are its containers, and never see it.
    volumes:
      - ${PASSK_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    depends_on:
      temporal: { condition: service_healthy }
      minio: { condition: service_started }
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
      interval: 10s
      start_period: 2m
    init: true
    # Longer than the worker's 300 s of draining.
    stop_grace_period: 330s
    restart: unless-stopped

volumes:
  temporal:
  minio:
