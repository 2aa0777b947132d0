# Prometheus rules for a job named "larder" that scrapes the operators' address of every server and worker.
# Each process reports the stores that they share, so those rules take the worst view of them.
groups:
  - name: larder-requests
    rules:
      - alert: LarderDown
        expr: up{job="larder"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
          action: Read its log and restart it. If it is running, check that LARDER_OPS_LISTEN is an address that Prometheus can reach.
      - alert: LarderRequestsFail
        expr: sum(rate(larder_requests_total{outcome=~"internal|unavailable"}[5m])) / sum(rate(larder_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail on the server's side."
          action: For "internal", find "a request failed" in the log. For "unavailable", check MySQL; if it is healthy, the queues are full, so add servers.
      - alert: LarderQueriesSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(larder_request_duration_seconds_bucket{operation=~"query .*"}[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One query in a hundred takes over {{ $value | humanizeDuration }}."
          action: Find the operation in the latency panel and open one of its traces. If the hit rates are as usual and the CPU is busy, add servers.
      - alert: LarderAnswersStale
        expr: larder_cache_stale == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot confirm its cache, and marks its answers as stale."
          action: It cannot sweep the outbox. Restore its connection to the MySQL primary, which must accept writes; the cache then heals by itself.

  - name: larder-cache
    rules:
      - alert: LarderReadsReachDatabase
        expr: |
          sum(rate(larder_cache_loaded_keys_total[10m])) / sum(rate(larder_cache_reads_total{tier=~"answer|memory"}[10m])) > 0.2
          and sum(rate(larder_cache_loaded_keys_total[10m])) > 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of reads reach MySQL."
          action: If Redis is evicting, give it more memory. If it was emptied, run `larder cache warm`.
      - alert: LarderBreakerOpen
        expr: larder_cache_breaker_open_shards > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is reading past {{ $value }} shards of Redis."
          action: Check that each primary answers this process within 400 ms, and watch MySQL's load until it does. The breaker closes by itself.
      - alert: LarderAuditRepairs
        expr: sum(increase(larder_cache_repaired_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Cached values differed from the database.
          action: Something writes to MySQL past Larder; the log names the keys. Stop it, then run `larder cache invalidate` for the rows that it changed.
      - alert: LarderFloodOfAbsentIDs
        expr: max by (table) (larder_cache_bloom_filters) > 0
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "Clients keep asking for ids that are not in {{ $labels.table }}."
          action: A Bloom filter is shielding MySQL. Look for a crawler or a broken client, and block it at the proxy or lower LARDER_RATE_LIMIT.

  - name: larder-stores
    rules:
      - alert: LarderDatabaseDown
        expr: min(larder_database_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: MySQL does not answer, so writes and uncached reads fail.
          action: Restore the primary or fail over, then run `larder doctor`. Larder reconnects by itself.
      - alert: LarderDatabasePoolExhausted
        expr: rate(go_sql_wait_duration_seconds_total{job="larder"}[5m]) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "On {{ $labels.instance }}, work is queueing for the {{ $labels.db_name }} pool of connections."
          action: Look for slow statements and lock waits in MySQL. If there are none, add servers, each of which has its own pools.
      - alert: LarderRedisNotServing
        expr: min(larder_redis_serving) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Some or all of Redis has no primary that answers, so MySQL takes its reads.
          action: Restart the primary or promote a replica, and watch MySQL's load meanwhile. `larder doctor` names the node.
      - alert: LarderRedisNodeDown
        expr: min by (node) (larder_redis_up) == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Redis at {{ $labels.node }} does not answer."
          action: Restart or replace it, and check that its shard has a primary. Do not flush it; Larder mends whatever it comes back with.
      - alert: LarderRedisEvicts
        expr: max by (node) (rate(larder_redis_evictions_total[10m])) > 100
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "Redis at {{ $labels.node }} is full and evicts {{ $value | humanize }} keys a second."
          action: If its hit rate is falling too, raise maxmemory or add a shard.

  - name: larder-worker
    rules:
      - alert: LarderOutboxLags
        expr: max(larder_outbox_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The oldest write in the outbox has waited {{ $value | humanizeDuration }}."
          action: Check that a worker is running and can reach RocketMQ. Reads stay fresh meanwhile, but more of them miss.
      - alert: LarderBrokerDown
        expr: min(larder_broker_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: RocketMQ does not answer, so the order system hears of no reservations.
          action: Restore the name server and the broker, then run `larder doctor`. Messages wait in MySQL meanwhile.
      - alert: LarderBrokerLags
        expr: max(larder_broker_lag_messages) > 10000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanize }} messages are waiting for a worker."
          action: If the workers' messages are failing, read their logs. Otherwise start more workers.
      - alert: LarderMessagesFail
        expr: sum(rate(larder_worker_messages_total{outcome="failed"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workers keep failing to refill the cache after writes.
          action: Find "job failed" in a worker's log. The cause is usually Redis or MySQL, and the messages are delivered again.
      - alert: LarderJobFails
        expr: sum by (name) (rate(larder_worker_jobs_total{outcome="failed"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The job {{ $labels.name }} keeps failing."
          action: Find "job failed" in a worker's log, and mend what its error names. The job is retried at each interval.
