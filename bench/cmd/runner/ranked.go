package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	rankedCookbooks = 1000 // as many as Larder ranks

	recordView = `mutation ($id: ID!) { recordView(cookbookId: $id) { userErrors { message } } }`
)

// recordViews fills the ranking with the oldest cookbooks, the first page of
// them in the order of their ids, and waits for POPULAR to follow.
func (t *target) recordViews(ctx context.Context) error {
	var views []request
	for id := 1; id <= rankedCookbooks; id++ {
		for account := range max(1, pageSize+2-id) {
			views = append(views, request{id: id, account: account}) // The first is a guest.
		}
	}
	err := inParallel(ctx, views, func(ctx context.Context, r request) error {
		_, err := t.post(ctx, encode(object{"query": recordView, "variables": object{"id": cookbookID(r.id)}}), t.authorization(r.account))
		return err
	})
	if err != nil {
		return err
	}
	return t.server().await(ctx, func() error {
		_, err := t.check(ctx, request{operation: "Popular"})
		return err
	})
}

// chosenCards reads which cookbooks a ForYou answer has. That depends on what
// the account has been shown, so it is the server's to choose.
func (t *target) chosenCards(data []byte) (cards [pageSize]int32, err error) {
	var answer struct {
		Feed struct{ Nodes []struct{ ID string } }
	}
	if err := json.Unmarshal(data, &answer); err != nil || len(answer.Feed.Nodes) != pageSize {
		return cards, fmt.Errorf("this is not a full page: %.1000s", data)
	}
	for i, node := range answer.Feed.Nodes {
		id, err := strconv.ParseInt(strings.TrimPrefix(node.ID, "cookbook_"), 10, 32)
		if err != nil || id < 1 || int(id) > len(t.data.Cookbooks) || slices.Contains(cards[:i], int32(id)) {
			return cards, fmt.Errorf("%s is repeated or unknown", node.ID)
		}
		cards[i] = int32(id)
	}
	return cards, nil
}

// checkMovedOn makes sure that the load has left every account with another page than it began with.
func (t *target) checkMovedOn(ctx context.Context, requests []request) error {
	return inParallel(ctx, requests, func(ctx context.Context, r request) error {
		data, err := t.post(ctx, t.body(r), t.authorization(r.account))
		if err != nil {
			return err
		}
		page, err := t.chosenCards(data)
		if err == nil && page[0] == 1 {
			err = fmt.Errorf("account %d is still shown the most popular cookbook first", r.account)
		}
		return err
	})
}
