// Command tour times every query and mutation, small and large, one request at
// a time. It needs a Larder of your own on loopback that has imported the
// benchmark's dataset, and it changes that shop's data.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

type object = map[string]any

// stop is one operation of the tour. Its variables are made anew for each call.
type stop struct {
	name, document string
	variables      func(call int) object
}

type tour struct {
	address, token string
	// last is the data of the latest answer.
	last json.RawMessage
}

func main() {
	log.SetFlags(0)
	port := flag.Int("port", 8080, "Larder's port on 127.0.0.1")
	token := flag.String("token", "", "an admin's token")
	calls := flag.Int("calls", 100, "calls of each operation, at most 100")
	flag.Parse()
	t := &tour{address: fmt.Sprintf("http://127.0.0.1:%d/graphql", *port), token: *token}
	if err := t.run(min(max(*calls, 1), 100)); err != nil {
		log.Fatal(err)
	}
}

func (t *tour) run(calls int) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "operation\tKiB\tfirst time ms\tagain by GET ms\tslowest ms") // Flush reports errors.
	for _, s := range queries() {
		variables := make([]object, calls)
		for i := range variables {
			variables[i] = s.variables(i)
		}
		s.variables = func(call int) object { return variables[call] }
		first, firstErr := t.measure(http.MethodPost, s, calls)
		again, againErr := t.measure(http.MethodGet, s, calls)
		if err := errors.Join(firstErr, againErr); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%.2f\t%.2f\t%.1f\n", s.name, len(t.last)>>10, first[calls/2], again[calls/2], first[calls-1])
	}
	for _, s := range t.mutations() {
		times, err := t.measure(http.MethodPost, s, calls)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%.2f\t\t%.1f\n", s.name, len(t.last)>>10, times[calls/2], times[calls-1])
	}
	return table.Flush()
}

// measure returns the calls' milliseconds, sorted.
func (t *tour) measure(method string, s stop, calls int) ([]float64, error) {
	times := make([]float64, calls)
	for call := range times {
		request, err := t.request(method, s.document, s.variables(call))
		if err == nil {
			times[call], err = t.send(request)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	slices.Sort(times)
	return times, nil
}

// request takes the variable "token", if there is one, as who is calling.
func (t *tour) request(method, document string, variables object) (*http.Request, error) {
	encoded, err := json.Marshal(variables)
	if err != nil {
		return nil, err
	}
	address, body := t.address+"?"+url.Values{"query": {document}, "variables": {string(encoded)}}.Encode(), []byte(nil)
	if method == http.MethodPost {
		address, body = t.address, fmt.Appendf(nil, `{"query":%q,"variables":%s}`, document, encoded)
	}
	request, err := http.NewRequest(method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	token, given := variables["token"].(string)
	if !given {
		token = t.token
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}

func (t *tour) send(request *http.Request) (milliseconds float64, err error) {
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	text, err := io.ReadAll(response.Body)
	milliseconds = time.Since(start).Seconds() * 1000
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return 0, err
	}
	var answer struct{ Data, Errors json.RawMessage }
	if json.Unmarshal(text, &answer) != nil || answer.Errors != nil || bytes.Contains(text, []byte(`"userErrors":[{`)) {
		return 0, fmt.Errorf("%s: %.300s", response.Status, text)
	}
	t.last = answer.Data
	return milliseconds, nil
}
