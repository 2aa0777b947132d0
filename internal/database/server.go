package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"
	"time"
)

// serverInfo is what a new connection learns about its server.
type serverInfo struct {
	// instance survives a restart in a new container, and hostname does not.
	instance, hostname string
	isReadOnly         bool
	// These bound when it started. They are zero if its commits survive a crash, since a restart then changes nothing.
	startedAfter, startedBefore time.Time
}

func (s serverInfo) id() string { return s.hostname + "/" + s.instance }

// mayHaveLostCommits reports whether a server that does not flush each commit has restarted since earlier.
func (s serverInfo) mayHaveLostCommits(earlier serverInfo) bool {
	return !earlier.startedBefore.IsZero() && s.startedAfter.After(earlier.startedBefore)
}

// MariaDB has no server_uuid, and skips the versioned comment.
const serverInfoQuery = `SELECT CONCAT_WS('/', @@server_id, @@port, @@datadir /*!80000 , @@server_uuid */), CONCAT(@@hostname),
	IF(CONCAT(@@read_only) IN ('0', 'OFF') AND @@innodb_read_only = 0, '', 'read-only'), IF(@@innodb_flush_log_at_trx_commit IN (1, 3), 'durable', '')`

func queryServerInfo(ctx context.Context, conn driver.Conn) (serverInfo, error) {
	row, err := queryTextRow(ctx, conn, serverInfoQuery)
	if err != nil {
		return serverInfo{}, err
	}
	info := serverInfo{instance: row[0], hostname: row[1], isReadOnly: row[2] != ""}
	if isDurable := row[3] != ""; isDurable {
		return info, nil
	}
	queriedAt := time.Now()
	if row, err = queryTextRow(ctx, conn, "SHOW GLOBAL STATUS LIKE 'Uptime'"); err != nil {
		return serverInfo{}, err
	}
	seconds, err := strconv.Atoi(row[1])
	uptime := time.Duration(seconds) * time.Second
	// The server subtracts two times that it has truncated to seconds.
	info.startedAfter, info.startedBefore = queriedAt.Add(-uptime-time.Second), time.Now().Add(-uptime+time.Second)
	return info, err
}

func queryTextRow(ctx context.Context, conn driver.Conn, query string) (texts []string, _ error) {
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	row := make([]driver.Value, len(rows.Columns()))
	err = rows.Next(row)
	for _, value := range row {
		text, _ := value.([]byte)
		texts = append(texts, string(text))
	}
	return texts, errors.Join(err, rows.Close())
}
