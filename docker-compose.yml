# docker compose up --detach --scale worker=4
# docker compose exec api entreval token create --role admin
name: entreval

x-logging: &logging
  driver: local

x-entreval: &entreval
  image: entreval
  pull_policy: never
  init: true
  restart: unless-stopped
  logging: *logging
  env_file:
    - path: .env
      required: false
  environment:
    ENTREVAL_SECRETS: /secrets
    ENTREVAL_DATABASE_URL: postgresql://entreval@postgres/entreval
    ENTREVAL_BROKER_URL: redis://broker
    ENTREVAL_CACHE_URL: redis://cache
    ENTREVAL_FLOWER_URL: http://127.0.0.1:5555
    ENTREVAL_SPARK_MASTER: spark://spark-master:7077
    SPARK_CONF_DIR: /secrets
  volumes:
    - data:/data
    - secrets:/secrets:ro
  # Not the cache: everything works without it.
  depends_on:
    postgres: {condition: service_healthy}
    broker: {condition: service_healthy}

x-checking: &checking
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 60s

x-reporting: &reporting
  <<: *checking
  test: entreval health

x-after-secrets: &after-secrets
  secrets: {condition: service_completed_successfully}

x-redis: &redis
  image: redis:8
  user: redis
  restart: unless-stopped
  logging: *logging
  depends_on: *after-secrets
  healthcheck:
    <<: *checking
    test: REDISCLI_AUTH=$$(cat /secrets/redis) redis-cli ping | grep -q PONG

services:
  secrets:
    image: entreval
    build: .
    pull_policy: build
    # PostgreSQL and Redis read them as users of their own. Only these containers have the volume.
    command: sh -c "entreval secrets /secrets && chmod 644 /secrets/*"
    volumes:
      - secrets:/secrets

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    logging: *logging
    environment:
      POSTGRES_USER: entreval
      POSTGRES_PASSWORD_FILE: /secrets/postgres
    volumes:
      - ledger:/var/lib/postgresql/data
      - secrets:/secrets:ro
    depends_on: *after-secrets
    healthcheck:
      <<: *checking
      test: pg_isready --host 127.0.0.1 --username entreval

  # Two instances, since a full cache would evict queued messages from a shared one.
  broker:
    <<: *redis
    command: redis-server /secrets/redis.conf --appendonly yes --maxmemory-policy noeviction
    volumes:
      - broker:/data
      - secrets:/secrets:ro

  cache:
    <<: *redis
    command: redis-server /secrets/redis.conf --save '' --maxmemory 256mb --maxmemory-policy allkeys-lru
    volumes:
      - secrets:/secrets:ro

  api:
    <<: *entreval
    command: entreval serve
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *checking
      test: curl --fail --silent http://127.0.0.1:8000/readyz

  worker:
    <<: *entreval
    command: entreval worker
    stop_grace_period: 1m
    healthcheck: *reporting

  beat:
    <<: *entreval
    command: entreval beat
    healthcheck: *reporting

  flower:
    <<: *entreval
    command: entreval flower
    volumes:
      - secrets:/secrets:ro
    ports:
      - 127.0.0.1:5555:5555
    healthcheck:
      <<: *checking
      test: curl --fail --silent http://127.0.0.1:5555/healthcheck

  spark-queue:
    <<: *entreval
    command: entreval worker --queue spark
    stop_grace_period: 1m
    healthcheck: *reporting

  spark-master:
    <<: *entreval
    command: spark-class org.apache.spark.deploy.master.Master
    hostname: spark-master
    depends_on: *after-secrets
    healthcheck:
      <<: *checking
      test: curl --fail --silent --output /dev/null http://spark-master:8080/json/

  spark-worker:
    <<: *entreval
    command: spark-class org.apache.spark.deploy.worker.Worker spark://spark-master:7077
    depends_on:
      spark-master: {condition: service_healthy}
    healthcheck:
      <<: *checking
      test: curl --fail --silent --output /dev/null http://$$(hostname):8081/json/

volumes:
  data:
  ledger:
  broker:
  secrets:
