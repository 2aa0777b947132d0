// Package e2e tests the larder binary from outside, over HTTP on loopback.
//
// Each test runs on the embedded engines and, under `scripts/services run`, on
// MariaDB with Redis and on MySQL with Redis Cluster. The long freshness drill is:
//
//	scripts/services run go test ./e2e -run TestFresh -v -timeout 30m -fresh.reads 100000
package e2e
