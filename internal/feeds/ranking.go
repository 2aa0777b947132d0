package feeds

import (
	"context"
	"errors"
	"math"
	"time"

	"entgo.io/ent/dialect/sql"

	"github.com/larder/larder/ent/setting"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/worker"
)

const halfLife = 24 * time.Hour

// rankingQuery reads the top of an index, and nothing else.
const rankingQuery = "SELECT cookbook_id FROM tallies ORDER BY score DESC, cookbook_id DESC LIMIT 1000"

var unviewed = math.Inf(-1)

// raise adds views to a score. Instead of old views losing weight, new ones
// gain it, which gives the same order and leaves a score alone between views.
// The weights double without end, so a score is the logarithm of their sum.
func raise(score float64, views int, at clock.Instant) float64 {
	added := math.Log2(float64(views)) + float64(at)/float64(halfLife.Microseconds())
	high, low := max(score, added), min(score, added)
	return high + math.Log1p(math.Exp2(low-high))/math.Ln2
}

// rank makes a snapshot of the highest scores, if their order has changed.
func (f *Feeds) rank(ctx context.Context) error {
	return f.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		// The row is a lock, so that an earlier reading of the scores cannot replace a later one.
		err := tx.Setting.Create().SetID("ranked_at").SetContent(clock.Now(ctx).String()).
			OnConflictColumns(setting.FieldID).UpdateNewValues().Exec(ctx)
		if err != nil {
			return err
		}
		rows, err := tx.QueryContext(ctx, rankingQuery)
		if err != nil {
			return err
		}
		var ranked []int64
		if err := errors.Join(sql.ScanSlice(rows, &ranked), rows.Err(), rows.Close()); err != nil {
			return err
		}
		return f.setLead(ctx, tx, everyone, ranked)
	})
}
