# InvoiceFlow on PostgreSQL and Redis. The secrets below go in deploy/.env.
name: invoiceflow

x-invoiceflow: &invoiceflow
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env # Other InvoiceFlow settings go in this file too.
  environment:
    INVOICEFLOW_URL: ${INVOICEFLOW_URL:?Set it to the address that people will use}
    INVOICEFLOW_SECRET_KEY: ${INVOICEFLOW_SECRET_KEY:?Set it to a long random text}
    INVOICEFLOW_TRUSTED_PROXY: ${INVOICEFLOW_TRUSTED_PROXY:-172.30.8.1} # The host, as containers see it.
    DATABASE_URL: postgresql://invoiceflow:${POSTGRES_PASSWORD:?Set it to random letters and digits}@postgresql/invoiceflow
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set it to random letters and digits}@redis:6379/0
  volumes:
    - data:/data
  tmpfs:
    - /tmp
  depends_on:
    postgresql:
      condition: service_healthy
    redis:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 15s
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# The web server and each worker migrate the database at start, under a lock, so any order works.
x-celery: &celery
  <<: *invoiceflow
  entrypoint: [celery, --app, invoiceflow]

services:
  web:
    <<: *invoiceflow
    command: web --host 0.0.0.0
    ports:
      - 127.0.0.1:8000:8000 # For a TLS proxy on this machine.
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *celery
    command: worker --queues default,intake,outbox --concurrency 4

  reader:
    <<: *celery
    command: worker --queues reading --concurrency 2
    deploy:
      replicas: 2

  ocr:
    <<: *celery
    command: worker --queues ocr --concurrency 1

  beat:
    <<: *celery
    command: beat
    container_name: invoiceflow-beat # With a fixed name, Compose refuses to run a second one.

  postgresql:
    image: postgres:17
    environment:
      POSTGRES_USER: invoiceflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to random letters and digits}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, invoiceflow]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  redis:
    image: redis:7.2
    # Redis keeps nothing on disk: the database says what is due, and messages only wake workers.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it to random letters and digits}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it to random letters and digits}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.8.0/24
          gateway: 172.30.8.1

volumes:
  data:
  database:
