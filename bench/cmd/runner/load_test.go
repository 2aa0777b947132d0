package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestLoadScriptSendsNewWritesAndCountsRefusals(t *testing.T) {
	if _, err := exec.LookPath("wrk"); err != nil {
		t.Skip("wrk is not installed")
	}
	answers := map[string]string{
		"Bearer add":     `{"data":{"addToCart":{"cart":{},"userErrors":[]}}}`,
		"Bearer publish": `{"data":{"createCookbook":{"cookbook":{},"userErrors":[]}}}`,
		"Bearer refused": `{"data":{"addToCart":{"cart":{},"userErrors":[{"message":"no"}]}}}`,
	}
	var seen sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if _, repeated := seen.LoadOrStore(string(body), true); err == nil && repeated {
			t.Errorf("%s was sent twice", body)
		}
		_, _ = io.WriteString(w, answers[r.Header.Get("Authorization")]) // wrk hangs up at the end.
	}))
	defer server.Close()

	dir := t.TempDir()
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "requests"), []byte("Bearer add\tSERIAL\nBearer publish\tSERIAL\nBearer refused\tSERIAL"), 0o600),
		os.WriteFile(filepath.Join(dir, "order"), []byte("[0,1,2]"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	text, err := output(command(t.Context(), nil, "wrk", "-t1", "-c1", "-d1", "-s", "load.lua", server.URL, "--", dir, "1", "0", "0", "true"))
	if err != nil {
		t.Fatal(err)
	}
	var result struct {
		Requests, Failed int64
		Added            tally
	}
	if err := json.Unmarshal([]byte(text[strings.LastIndexByte(text, '\n')+1:]), &result); err != nil {
		t.Fatal(err, text)
	}
	third := result.Requests / 3
	for _, count := range []int64{result.Failed, result.Added.Units, result.Added.Cookbooks} {
		if third == 0 || count < third || count > third+1 {
			t.Fatalf("each count should be a third of the requests: %+v", result)
		}
	}
}
