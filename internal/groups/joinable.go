package groups

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"entgo.io/ent/dialect/sql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/database"
)

// SQLite allows 500 SELECTs in one UNION.
const offersPerQuery = 480

// loadJoinable reads the start of an index for each offer, however many groups it has.
func (g *Groups) loadJoinable(ctx context.Context, offerIDs []int64) (map[int64]*[]int64, error) {
	const fullest = "SELECT * FROM (SELECT id, group_buy_id, free_seats FROM `groups` " +
		"WHERE group_buy_id = %d AND status = '%s' AND free_seats > 0 ORDER BY free_seats, id LIMIT %d) AS fullest"
	selects := make([]string, len(offerIDs))
	for i, id := range offerIDs {
		selects[i] = fmt.Sprintf(fullest, id, Open, MaxOpen)
	}
	rows, err := g.db.Read.QueryContext(ctx, strings.Join(selects, " UNION ALL ")+" ORDER BY free_seats, id")
	if err != nil {
		return nil, err
	}
	var found []*ent.Group
	err = errors.Join(sql.ScanSlice(rows, &found), rows.Close())

	joinable := database.Index(offerIDs, func(id int64) (int64, *[]int64) { return id, &[]int64{} })
	for _, row := range found {
		*joinable[row.GroupBuyID] = append(*joinable[row.GroupBuyID], row.ID)
	}
	return joinable, err
}
