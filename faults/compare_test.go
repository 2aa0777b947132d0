//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
)

// comparison has the timings of some costs in each shop.
type comparison struct {
	shops []*shop
	costs []string
	taken map[string]map[*shop]timings
}

// compareDrill takes turns between the shops, so that whatever else the machine does slows both.
func compareDrill(r *rig) {
	c := &comparison{shops: []*shop{r.open(r.small), r.open(r.large)}, taken: map[string]map[*shop]timings{}}
	categories := map[*shop]category{r.small: r.small.largestCategory(), r.large: r.large.largestCategory()}
	screens, random := loadScreens(r.large.site), rand.New(rand.NewPCG(*seed, 0))
	connections := map[*shop]*connection{r.small: {}, r.large: {}}
	post := func(s *shop, body []byte) func() error {
		return func() error {
			_, err := connections[s].post(s.servers[0], body)
			return err
		}
	}
	feedBelow := func(s *shop, id int) func() error { return post(s, screens.feedAfter(s.cursors([]int{id})[id])) }

	for range *samples {
		c.forgetEverything()
		for _, s := range c.shops { // This wakes the server and its connection, and reads nothing.
			require.NoError(r.t, post(s, []byte(`{"query":"{ __typename }"}`))())
		}
		c.sample("A cold page, anywhere in the feed", func(s *shop) func() error {
			return feedBelow(s, pageSize+1+random.IntN(s.cookbooks-pageSize))
		})
		c.sample("The feed's deepest page, by cursor", func(s *shop) func() error { return feedBelow(s, pageSize+1) })
		c.sample("The largest category's deepest full page, by number", func(s *shop) func() error {
			return post(s, fmt.Appendf(nil, `{"query":%q}`, fmt.Sprintf(
				"{ cookbookPage(category: %q, number: %d) { totalCount nodes { title summary author { name } } } }",
				categories[s].Name, categories[s].CookbookCount/pageSize)))
		})
		slices.Reverse(c.shops)
	}
	for _, conn := range connections {
		conn.close()
	}
	for range 5 * *samples {
		c.sample("A publish", func(s *shop) func() error { return func() error { return publish(s.admin(), categories[s]) } })
		slices.Reverse(c.shops)
	}
	for range *samples {
		c.sample("Start-up, to the feed's first page", func(s *shop) func() error {
			s.servers[1].kill()
			return func() error { return s.servers[1].startAndAnswer(screens.request("Feed", "")) }
		})
		slices.Reverse(c.shops)
	}
	c.print(r.small, r.large)
}

// forgetEverything outdates all that is cached, and waits until the sweeps have dealt with that.
func (c *comparison) forgetEverything() {
	const twoSweeps = time.Second
	for _, s := range c.shops {
		s.command("cache", "invalidate", "--all")
	}
	time.Sleep(twoSweeps)
}

// sample times, in each shop, the function that prepare returns.
func (c *comparison) sample(cost string, prepare func(*shop) func() error) {
	if c.taken[cost] == nil {
		c.costs, c.taken[cost] = append(c.costs, cost), map[*shop]timings{}
	}
	for _, s := range c.shops {
		run := prepare(s)
		began := time.Now()
		err := run()
		c.taken[cost][s] = append(c.taken[cost][s], time.Since(began))
		require.NoError(s.t, err, "%s, in %s", cost, s.schema)
	}
}

func (s *server) startAndAnswer(request []byte) (err error) {
	var conn connection
	defer conn.close()
	s.start()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err = conn.post(s, request); err == nil {
			break
		}
	}
	return err
}

func (c *comparison) print(small, large *shop) {
	const target = 1.5
	var rows []row
	for _, cost := range c.costs {
		base, scaled := c.taken[cost][small].percentile(50), c.taken[cost][large].percentile(50)
		ratio, verdict := scaled.Seconds()/base.Seconds(), "met"
		if ratio > target {
			verdict = "missed"
		}
		rows = append(rows, row{cost, len(c.taken[cost][small]), base, scaled, fmt.Sprintf("%.2fx", ratio), verdict})
	}
	printTable("Median cost by the number of cookbooks",
		row{"Cost", "Samples", small.cookbooks, large.cookbooks, "Ratio", fmt.Sprint("At most ", target, "x")}, rows...)
}
