package doctor

import (
	"strings"
	"time"

	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/inspect"
)

const (
	// A process has as many connections for writes as for reads, and a few for the sweep, locks and probes.
	connectionsPerProcess = 2*database.ReadConnections + 5
	// An import writes many cookbooks, of up to 256 KiB each, in one statement.
	minPacketBytes = 16 << 20
)

// MySQL adds the findings on a server's setup.
func (s *Section) MySQL(m inspect.MySQL) {
	product, minimum := "MySQL", "8.0.13"
	if strings.Contains(m.Version, "MariaDB") {
		product, minimum = "MariaDB", "10.11"
	}
	if version, _, _ := strings.Cut(m.Version, "-"); older(version, minimum) {
		s.Warn("%s %s is older than Larder supports", product, version).Advise("Upgrade it to %s or later.", minimum)
	} else {
		s.OK("%s %s answers", product, version)
	}
	if m.ReadOnly {
		s.Fail("the server is read-only").Advise("Point LARDER_MYSQL_DSN at the primary, or turn read_only off.")
	}
	if m.LogsStatements() {
		s.Fail("binlog_format is STATEMENT, which refuses every write at READ COMMITTED").Advise("Set binlog_format to ROW or MIXED.")
	}

	flushed, synced := m.FlushLog == 1 || m.FlushLog == 3, !m.Binlog || m.SyncBinlog == 1 // 3 is MariaDB's stricter form of 1.
	if !flushed {
		s.Warn("innodb_flush_log_at_trx_commit is %d", m.FlushLog).Advise("Set it to 1, or a power cut can lose writes that were acknowledged.")
	}
	if !synced {
		s.Warn("sync_binlog is %d", m.SyncBinlog).Advise("Set it to 1, or a power cut can leave acknowledged writes out of replicas and backups.")
	}
	if flushed && synced {
		s.OK("each commit is flushed to disk")
	}

	if processes := m.MaxConnections / connectionsPerProcess; processes < 2 {
		s.Warn("max_connections is %d", m.MaxConnections).Advise("Allow %d for each Larder process, and for one more during a restart.", connectionsPerProcess)
	} else {
		s.OK("max_connections is %d, enough for %d Larder processes", m.MaxConnections, processes)
	}
	if m.MaxPacketBytes < minPacketBytes {
		s.Warn("max_allowed_packet is %s", size(m.MaxPacketBytes)).Advise("Set it to at least %s, or imports of long cookbooks fail.", size(minPacketBytes))
	}
	if m.DataBytes > m.BufferPoolBytes {
		s.Warn("innodb_buffer_pool_size is %s, for %s of data", size(m.BufferPoolBytes), size(m.DataBytes)).
			Advise("Raise it as far as memory allows, so that fewer cache misses wait for the disk.")
	} else {
		s.OK("the buffer pool of %s holds the %s of data", size(m.BufferPoolBytes), size(m.DataBytes))
	}
}

// Migrations adds the finding on those that are pending.
func (s *Section) Migrations(pending []string, automatic bool) {
	switch names := strings.Join(pending, ", "); {
	case len(pending) == 0:
		s.OK("no migration is pending")
	case automatic:
		s.Warn("migrations are pending: %s", names).Advise("Run `larder migrate`, or let the next start apply them.")
	default:
		s.Fail("migrations are pending, and LARDER_MIGRATE is false: %s", names).Advise("Run `larder migrate`.")
	}
}

// Outbox adds the finding on the backlog.
func (s *Section) Outbox(o inspect.Outbox) {
	if o.Lag > inspect.OutboxPatience {
		s.Warn("the outbox's oldest change has waited %s, and it has %d in all", o.Lag.Round(time.Second), o.Rows).
			Advise("Keep a worker running, with `larder serve` or `larder worker`, and let it reach the broker if there is one.")
	} else {
		s.OK("the outbox has no backlog")
	}
}
