//go:build linux

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

type obj = map[string]any

// Longer than any fault lasts, so that a frozen server answers what it was sent meanwhile.
const requestTimeout = 20 * time.Second

// A server closes a connection that has sent nothing in its first 10 s, even under a request that is on its way.
const idleTimeout = 5 * time.Second

var httpClient = &http.Client{Timeout: requestTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: idleTimeout}}

// client is one caller of one server.
type client struct {
	ctx           context.Context
	origin, token string
}

func (c client) as(token string) client {
	c.token = token
	return c
}

// refusal is the code of an error or a user error.
type refusal string

func (r refusal) Error() string { return string(r) }

// ask runs an operation whose one field has the alias "it", and decodes that field.
func (c client) ask(into any, operation string, args ...any) (stale bool, err error) {
	body, err := json.Marshal(obj{"query": fmt.Sprintf(operation, args...)})
	if err != nil {
		return false, err
	}
	request, err := http.NewRequestWithContext(c.ctx, http.MethodPost, c.origin+"/graphql", bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	request.GetBody = nil // With it, net/http would quietly send some failed requests again.
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()

	var answer struct {
		Data       struct{ It any }
		Errors     []struct{ Extensions struct{ Code refusal } }
		Extensions struct{ Stale bool }
	}
	answer.Data.It = into
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return false, fmt.Errorf("%s: %w", response.Status, err)
	}
	stale = answer.Extensions.Stale
	if stale != (response.Header.Get("Larder-Stale") == "true") {
		return stale, nonsense("the body and the header disagree on whether the answer is stale")
	}
	if len(answer.Errors) > 0 {
		return stale, answer.Errors[0].Extensions.Code
	}
	return stale, nil
}

// payload has what the load needs of any mutation's answer.
type payload struct {
	Token                      string
	Cookbook, Sku, Reservation struct{ ID string }
	UserErrors                 []struct{ Code refusal }
}

func (c client) mutate(selection, call string, args ...any) (payload, error) {
	var p payload
	_, err := c.ask(&p, "mutation { it: %s { %s userErrors { code } } }", fmt.Sprintf(call, args...), selection)
	if err == nil && len(p.UserErrors) > 0 {
		err = p.UserErrors[0].Code
	}
	return p, err
}

func (c client) signInAs(handle string) (token string, _ error) {
	p, err := c.mutate("token", "signInAs(handle: %q)", handle)
	return p.Token, err
}
