//go:build linux

package faults

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// subject is something in the shop that stands for a number.
type subject interface {
	// raise takes the number from n-1 to n. However often and however late it is repeated, it has one effect.
	raise(c client, n int) error
	// views are the ways to read the number.
	views() []view
}

type view struct {
	name string
	read func(client) (n int, stale bool, err error)
}

// alreadyDone is the refusal that a repeated write gets when an earlier attempt went through.
type alreadyDone struct{ error }

func doneIf(err error, code refusal) error {
	if errors.Is(err, code) {
		return alreadyDone{err}
	}
	return err
}

// label is a text that carries a number, and that no other subject or number shares.
func label(name string, n int) string { return fmt.Sprintf("%s #%d.", name, n) }

func numberIn(label string) int {
	_, number, _ := strings.Cut(strings.TrimSuffix(label, "."), "#")
	n, _ := strconv.Atoi(number) // The callers compare the label with the one that n should have.
	return n
}

// cookbook counts its edits.
type cookbook struct{ name, id, author string }

func newCookbook(admin client, name string) (subject, error) {
	p, err := admin.mutate("cookbook { id }", `createCookbook(input: {title: %q, category: "edited", steps: [{text: %[1]q}]})`, label(name, 0))
	return &cookbook{name, p.Cookbook.ID, admin.token}, err
}

func (b *cookbook) raise(c client, n int) error {
	_, err := c.as(b.author).mutate("", "updateCookbook(input: {id: %q, version: %d, title: %q, steps: [{text: %[3]q}]})", b.id, n, label(b.name, n))
	return doneIf(err, "CONFLICT")
}

func (b *cookbook) views() []view {
	return []view{{"card", b.reader("version title")}, {"whole", b.reader("version title steps { text }")}}
}

func (b *cookbook) reader(selection string) func(client) (int, bool, error) {
	return func(c client) (int, bool, error) {
		var it struct {
			Version int
			Title   string
			Steps   []struct{ Text string }
		}
		stale, err := c.ask(&it, "{ it: cookbook(id: %q) { %s } }", b.id, selection)
		n := it.Version - 1
		if err == nil && (it.Title != label(b.name, n) || it.Steps != nil && (len(it.Steps) != 1 || it.Steps[0].Text != it.Title)) {
			return 0, stale, nonsense(fmt.Sprintf("%+v", it))
		}
		return n, stale, err
	}
}

// list is a category that twice gains a cookbook and then loses its oldest, over and over. It counts those steps.
type list struct {
	name, author string
	ids          map[int]string // by the number in the title
}

const firstMembers = 5

func newList(admin client, name string) (subject, error) {
	l := &list{name, admin.token, map[int]string{}}
	for member := 1; member <= firstMembers; member++ {
		if err := l.publish(admin, member); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func membersAfter(steps int) (oldest, newest int) { return 1 + steps/3, firstMembers + steps - steps/3 }

func (l *list) publish(c client, member int) error {
	p, err := c.as(l.author).mutate("cookbook { id }", "createCookbook(input: {title: %q, category: %q, idempotencyKey: %[1]q})", label(l.name, member), l.name)
	l.ids[member] = p.Cookbook.ID
	return err
}

func (l *list) raise(c client, n int) error {
	oldest, newest := membersAfter(n)
	if n%3 != 0 {
		return l.publish(c, newest)
	}
	_, err := c.as(l.author).mutate("", "deleteCookbook(id: %q)", l.ids[oldest-1])
	return doneIf(err, "NOT_FOUND")
}

func (l *list) views() []view { return []view{{"members", l.read}} }

func (l *list) read(c client) (int, bool, error) {
	const first = 10
	var it struct {
		TotalCount int
		Nodes      []struct{ Title string }
	}
	stale, err := c.ask(&it, "{ it: cookbooks(category: %q, first: %d) { totalCount nodes { title } } }", l.name, first)
	if err != nil {
		return 0, stale, err
	}
	senseless := nonsense(fmt.Sprintf("%+v", it))
	if len(it.Nodes) == 0 {
		return 0, stale, senseless
	}
	newest := numberIn(it.Nodes[0].Title)
	deleted := newest - it.TotalCount
	n := newest - firstMembers + deleted
	if oldest, _ := membersAfter(n); n < 0 || oldest != deleted+1 {
		return 0, stale, senseless
	}
	// The page may lack members that were deleted while it was read, and stale cards may bring back some of those.
	previous := newest + 1
	for _, node := range it.Nodes {
		member := numberIn(node.Title)
		if member >= previous || member <= max(deleted, newest-first) || node.Title != label(l.name, member) {
			return 0, stale, senseless
		}
		previous = member
	}
	return n, stale, nil
}

// stock counts a product's units.
type stock struct{ name, sku, admin string }

func newProduct(admin client, code string) (id string, _ error) {
	p, err := admin.mutate("sku { id }", `saveSku(input: {code: %q, title: %[1]q, price: "1.00"})`, code)
	return p.Sku.ID, err
}

func newStock(admin client, name string) (subject, error) {
	sku, err := newProduct(admin, name)
	return &stock{name, sku, admin.token}, err
}

func (s *stock) raise(c client, n int) error {
	_, err := c.as(s.admin).mutate("", "adjustStock(input: {skuId: %q, delta: 1, idempotencyKey: %q})", s.sku, label(s.name, n))
	return err
}

func (s *stock) views() []view {
	return []view{{"available", func(c client) (int, bool, error) {
		var it struct{ Available int }
		stale, err := c.ask(&it, "{ it: stock(skuId: %q) { available } }", s.sku)
		return it.Available, stale, err
	}}}
}

// cart counts the units in it.
type cart struct {
	name, owner, admin string
	sku                string // of the line that is being filled
}

func newCart(admin client, name string) (subject, error) {
	owner, err := admin.signInAs(name)
	return &cart{name: name, owner: owner, admin: admin.token}, err
}

func (k *cart) raise(c client, n int) (err error) {
	const fullLine = 999
	if n%fullLine == 1 {
		if k.sku, err = newProduct(c.as(k.admin), fmt.Sprint(k.name, "-", n)); err != nil {
			return err
		}
	}
	_, err = c.as(k.owner).mutate("", "addToCart(input: {lines: [{skuId: %q}], idempotencyKey: %q})", k.sku, label(k.name, n))
	return err
}

func (k *cart) views() []view {
	return []view{{"quantity", func(c client) (int, bool, error) {
		var it struct{ TotalQuantity int }
		stale, err := c.as(k.owner).ask(&it, "{ it: cart { totalQuantity } }")
		return it.TotalQuantity, stale, err
	}}}
}

// session is 0 while its token works, and 1 once that is revoked.
type session struct{ token string }

const unauthenticated refusal = "UNAUTHENTICATED"

func newSession(admin client, name string) (subject, error) {
	token, err := admin.signInAs(name)
	return &session{token}, err
}

func (s *session) raise(c client, _ int) error {
	_, err := c.as(s.token).mutate("", "signOut")
	return doneIf(err, unauthenticated)
}

func (s *session) views() []view {
	return []view{{"revoked", func(c client) (int, bool, error) {
		stale, err := c.as(s.token).ask(nil, "{ it: viewer { id } }")
		if errors.Is(err, unauthenticated) {
			return 1, stale, nil
		}
		return 0, stale, err
	}}}
}
