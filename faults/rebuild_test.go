//go:build linux

package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
)

const stopBrokerName = "stop-broker"

// stopBroker is no outage: no promise depends on the broker. A page that changes meanwhile must be rebuilt afterwards.
func stopBroker(r *trial) {
	downtime := brief
	if *duration > 0 {
		downtime = time.Minute
	}
	category := r.importLongCategory()
	r.broker.kill()

	// The list's head has the first page, so this reads the last. A server that finds Redis slow stores nothing.
	pages := func() []string { return r.redis.nodes().keys("*}:page:*@category:" + category) }
	var cached []string
	await(r.t, "a page to be cached and then outdated", func() error {
		var last struct{ Nodes []struct{ ID string } }
		_, err := r.admin().ask(&last, "{ it: cookbookPage(category: %q, number: 3, size: 100) { nodes { id } } }", category)
		require.NoError(r.t, err)
		cached = pages()
		_, err = r.admin().mutate("", "deleteCookbook(id: %q)", last.Nodes[0].ID)
		require.NoError(r.t, err)
		if len(cached) == 0 {
			return errors.New("Redis has no page")
		}
		return nil
	})
	rebuilt := func() error {
		if !slices.ContainsFunc(pages(), func(page string) bool { return !slices.Contains(cached, page) }) {
			return errors.New("Redis has no newer page")
		}
		return nil
	}

	r.stirFor(downtime)
	require.Error(r.t, rebuilt(), "the page was rebuilt with no broker, so this shows nothing")
	r.broker.start()
	await(r.t, "the page to be rebuilt", rebuilt)
}

// importLongCategory returns the name of a new category with three pages, which no server has read.
func (r *trial) importLongCategory() string {
	category, file := fmt.Sprint("long-", len(r.load.sessions)), filepath.Join(r.t.TempDir(), "cookbooks.jsonl")
	var lines []byte
	for i := range 300 {
		lines = fmt.Appendf(lines, `{"authorId":1,"title":%q,"category":%q}`+"\n", label(category, i), category)
	}
	require.NoError(r.t, os.WriteFile(file, lines, 0o600))
	r.command("import", "cookbooks", file)
	return category
}
