# Larder with its real services, on one machine: docker compose up --build --wait
# Needs Compose 2.23.1 or later. Only the API is published, and only to this machine.
name: larder

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 2m

x-larder: &larder
  build:
    context: .
    args:
      VERSION: ${VERSION:-dev}
  environment:
    LARDER_MYSQL_DSN: larder:${MYSQL_PASSWORD:-larder}@tcp(mysql:3306)/larder
    LARDER_REDIS_URL: redis://redis:6379
    LARDER_ROCKETMQ: rocketmq-namesrv:9876
  depends_on:
    mysql:
      condition: service_healthy
    redis:
      condition: service_healthy
    rocketmq-broker:
      condition: service_healthy
  healthcheck:
    <<: *probe
    test: [CMD, larder, doctor, --ready]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  api:
    <<: *larder
    command: [serve, --worker=false]
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *larder
    command: [worker]

  mysql:
    image: mysql:8.4
    environment:
      MYSQL_DATABASE: larder
      MYSQL_USER: larder
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:-larder}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      <<: *probe
      # By TCP, because the temporary server of a first start answers on the socket.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
    restart: unless-stopped

  redis:
    image: redis:7
    # No snapshots: MySQL holds the data, and an old copy of the cache is of no use.
    command: [redis-server, --save, "", --maxmemory, "${REDIS_MAXMEMORY:-1gb}", --maxmemory-policy, allkeys-lru]
    healthcheck:
      <<: *probe
      test: [CMD, redis-cli, ping]
    restart: unless-stopped

  rocketmq-namesrv:
    image: apache/rocketmq:5.3.3
    command: [sh, mqnamesrv]
    environment:
      JAVA_OPT_EXT: -Xms128m -Xmx128m -Xmn64m
    healthcheck:
      <<: *probe
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9876"]
    restart: unless-stopped

  # The image has no store directory, so Docker creates the volume as root's, and the broker's user could not write to it.
  rocketmq-init:
    image: apache/rocketmq:5.3.3
    user: root
    entrypoint: [chown, "rocketmq:rocketmq", /home/rocketmq/store]
    volumes:
      - rocketmq:/home/rocketmq/store

  rocketmq-broker:
    image: apache/rocketmq:5.3.3
    command: [sh, mqbroker, -c, /home/rocketmq/broker.conf]
    environment:
      JAVA_OPT_EXT: -Xms512m -Xmx512m -Xmn128m -XX:MaxDirectMemorySize=256m
    configs:
      - source: broker
        target: /home/rocketmq/broker.conf
    volumes:
      - rocketmq:/home/rocketmq/store
    depends_on:
      rocketmq-init:
        condition: service_completed_successfully
      rocketmq-namesrv:
        condition: service_healthy
    healthcheck:
      <<: *probe
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/10911"]
    restart: unless-stopped

configs:
  broker:
    content: |
      brokerClusterName=DefaultCluster
      brokerName=broker-a
      namesrvAddr=rocketmq-namesrv:9876
      # The address that the name server hands to clients.
      brokerIP1=rocketmq-broker
      storePathRootDir=/home/rocketmq/store
      # Larder creates its own topics.
      autoCreateTopicEnable=false
      # The defaults take 1 GiB for each log file and 420 MB for each index.
      mappedFileSizeCommitLog=67108864
      maxHashSlotNum=10000
      maxIndexNum=40000
      # The default of 200 ms refuses sends as "busy" on a small machine.
      waitTimeMillsInSendQueue=3000

volumes:
  mysql:
  rocketmq:
