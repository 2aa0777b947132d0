package inspect

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Node is one Redis server. Its role is the one that it gives itself, or the last known if it gives none.
type Node struct {
	Member
	// Err is why it is down.
	Err error
	// Info is nil if it is down, or forbids INFO.
	Info *Info
}

// Info is what a server says of itself. The embedded Redis gives only its keys and commands.
type Info struct {
	// Product is Redis or Valkey, and Version is that product's own.
	Product, Version string
	// Mode is standalone, cluster or sentinel.
	Mode string
	// Policy is maxmemory-policy. It is read from INFO, since hosted servers forbid CONFIG.
	Policy                      string
	Keys, Commands, Evictions   int64
	MemoryBytes, MaxMemoryBytes int64
	CPUSeconds                  float64

	role string
}

func (a *answer) describe(member Member) Node {
	if a.info != nil && member.Role != Sentinel {
		switch a.info.role {
		case "master":
			member.Role = Primary
		case "slave":
			member.Role = Replica
		}
	}
	return Node{member, a.err, a.info}
}

func readInfo(ctx context.Context, client *redis.Client) *Info {
	text, err := client.Info(ctx).Result()
	if err != nil {
		return nil
	}
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	product, version := "Redis", fields["redis_version"]
	if fields["valkey_version"] != "" { // Valkey's redis_version is fixed at the release that it was forked from.
		product, version = "Valkey", fields["valkey_version"]
	}
	return &Info{
		Product: product, Version: version, Mode: cmp.Or(fields["server_mode"], fields["redis_mode"]),
		Policy: fields["maxmemory_policy"], role: fields["role"],
		Keys:     client.DBSize(ctx).Val(), // A sentinel has none, and refuses.
		Commands: whole(fields["total_commands_processed"]), Evictions: whole(fields["evicted_keys"]),
		MemoryBytes: whole(fields["used_memory"]), MaxMemoryBytes: whole(fields["maxmemory"]),
		CPUSeconds: decimal(fields["used_cpu_sys"]) + decimal(fields["used_cpu_user"]),
	}
}

// whole and decimal read a figure that a server lacks as 0.
func whole(text string) int64 {
	number, _ := strconv.ParseInt(text, 10, 64)
	return number
}

func decimal(text string) float64 {
	number, _ := strconv.ParseFloat(text, 64)
	return number
}
