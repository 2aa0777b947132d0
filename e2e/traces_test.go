package e2e

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector is an OTLP receiver.
type collector struct {
	mu       sync.Mutex
	received []byte
	spans    []*otlp.Span
}

func (s site) traced() (site, *collector) {
	c := &collector{}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		var data otlp.TracesData // An export request has the same fields.
		if err != nil || !assert.NoError(s.t, proto.Unmarshal(body, &data)) {
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received = append(c.received, body...)
		for _, resource := range data.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				c.spans = append(c.spans, scope.GetSpans()...)
			}
		}
	}))
	s.t.Cleanup(receiver.Close)
	return s.with("OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.URL, "OTEL_BSP_SCHEDULE_DELAY=20"), c
}

// paths returns each span of a trace as the names from the client down to it.
func (c *collector) paths(traceID string) (paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var descend func(parentID, path string)
	descend = func(parentID, path string) {
		for _, span := range c.spans {
			if hex.EncodeToString(span.GetTraceId()) == traceID && hex.EncodeToString(span.GetParentSpanId()) == parentID {
				paths = append(paths, path+span.GetName())
				descend(hex.EncodeToString(span.GetSpanId()), path+span.GetName()+" > ")
			}
		}
	}
	descend(clientSpanID, "")
	return paths
}

func (c *collector) await(t *testing.T, traceID string, paths ...string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(strings.Join(c.paths(traceID), "\n"))
		}
	}()
	for _, path := range paths {
		until(t, "the trace has "+path, func() bool { return slices.Contains(c.paths(traceID), path) })
	}
}

const clientSpanID = "00f067aa0ba902b7"

// trace sends an operation in a trace that asks to be sampled, and returns the trace's id.
func (c client) trace(digit, query string, variables obj) string {
	id := strings.Repeat(digit, 32)
	body, err := json.Marshal(obj{"query": query, "variables": variables})
	require.NoError(c.t, err)
	r, err := c.fetch(http.MethodPost, "/graphql", body, "traceparent", "00-"+id+"-"+clientSpanID+"-01")
	require.NoError(c.t, err)
	_, err = r.decode()
	require.NoError(c.t, err)
	return id
}

func TestATraceReachesFromTheRequestToTheWorker(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		const secret = "grandmothers-secret"
		s, collected := s.withBroker().traced()
		server := s.larder("serve", "--worker=false")
		admin := s.admin(server.guest())
		write := admin.trace("1", createCookbook, obj{"input": draft(obj{"title": secret})})
		read := server.guest().trace("2", `{ nodes(ids: ["sku_86753091234"]) { id } }`, nil)
		s.larder("worker") // It starts with the write among its first messages.

		const mutation, fill = "mutation createCookbook > ", "query nodes > miss sku > fill sku > "
		collected.await(t, read, "query nodes > catch up", fill+"redis read sku", fill+"load sku > SELECT", fill+"redis store sku")
		collected.await(t, write, mutation+"miss token > fill token > load token > SELECT",
			mutation+"write > INSERT", mutation+"write > COMMIT", mutation+"write > invalidate", mutation+"write > publish > handle")

		collected.mu.Lock()
		defer collected.mu.Unlock()
		sent := string(collected.received)
		assert.True(t, strings.Contains(sent, "INSERT INTO `cookbooks`"), "statements are there")
		for _, hidden := range []string{secret, admin.token, "86753091234"} {
			assert.False(t, strings.Contains(sent, hidden), "a span has %s", hidden)
		}
	})
}

func TestAClientCannotHaveItselfSampled(t *testing.T) {
	t.Parallel()
	s, collected := bareSite(t).traced()
	server := s.with("OTEL_TRACES_SAMPLER=parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG=1e-15").larder("serve")
	server.guest().trace("1", `{ feed { nodes { id } } }`, nil)
	server.terminate() // which sends what is left
	server.succeeds()
	collected.mu.Lock()
	defer collected.mu.Unlock()
	assert.Empty(t, collected.spans)
}

func TestBadTraceSettingsAreNamed(t *testing.T) {
	t.Parallel()
	s, _ := bareSite(t).traced()
	for _, setting := range []string{"OTEL_EXPORTER_OTLP_ENDPOINT=collector:4318", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_TRACES_SAMPLER=often"} {
		name, _, _ := strings.Cut(setting, "=")
		assert.Contains(t, s.with(setting).larder("serve").fails(), name)
	}
}
