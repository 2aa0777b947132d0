// Package receipt gives idempotency keys their meaning: a write stores its
// result under the key in its own transaction, and a retry gets that result.
package receipt

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/receipt"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

const (
	lifetime = 30 * 24 * time.Hour
	maxKey   = 255
	keyField = "idempotencyKey"
)

// Request is a write that may be a retry.
type Request struct {
	// Key is the client's. With none, the write always runs.
	Key *string
	// Each account has its own keys for each operation.
	AccountID int64
	Operation string
	// Input is what must be the same in a retry, compared by the hash of its JSON.
	//
	// That JSON, like the result's, is a stored format: any change makes the retry of an
	// earlier write a CONFLICT. Every struct field has a json tag, and fields keep their
	// order. A new field is tagged omitzero, and a new array element is appended only when set.
	Input any
}

// CheckKey refuses a key that is blank or too long.
func CheckKey(form *text.Form, key *string) {
	if key != nil {
		form.Required(keyField, *key, maxKey)
	}
}

// Once runs write unless it has succeeded for this key before, and returns its
// result either way, with CONFLICT if that was for other input.
// A refused write leaves its key unused. Two first attempts
// that race both insert the receipt, and the loser's transaction starts again.
func Once[T any](ctx context.Context, tx *worker.Tx, r Request, write func() (T, error)) (result T, err error) {
	if r.Key == nil {
		return write()
	}
	sent, err := r.Fingerprint()
	if err != nil {
		return result, err
	}
	switch earlier, err := tx.Receipt.Get(ctx, sent.Key); {
	case ent.IsNotFound(err):
	case err != nil:
		return result, err
	default:
		if err = json.Unmarshal([]byte(earlier.Result), &result); err == nil && earlier.InputHash != sent.Input {
			err = Reused()
		}
		return result, err
	}

	if result, err = write(); err != nil {
		return result, err
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	return result, tx.Receipt.Create().SetID(sent.Key).SetInputHash(sent.Input).SetResult(string(encoded)).SetCreatedAt(clock.Now(ctx)).Exec(ctx)
}

// Reused is the refusal of a key that was first sent with other input.
func Reused() error {
	return fault.Refuse(fault.Conflict, "input."+keyField, "This idempotency key was already used for other input.")
}

// Fingerprint is a request as it is stored: a hash of whose key it is, and one of its input.
type Fingerprint struct{ Key, Input string }

// Fingerprint is for a request that has a key.
func (r Request) Fingerprint() (f Fingerprint, err error) {
	if f.Key, err = digest([]any{r.AccountID, r.Operation, *r.Key}); err == nil {
		f.Input, err = digest(r.Input)
	}
	return f, err
}

func digest(value any) (string, error) {
	encoded, err := json.Marshal(value)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16]), err
}

// Pruning is the job that forgets keys after 30 days.
func Pruning(db *database.DB) worker.Job {
	return worker.Job{Name: "prune-receipts", Every: time.Hour, Run: func(ctx context.Context) error {
		table, old := db.Write.Receipt, receipt.CreatedAtLT(clock.Now(ctx).Add(-lifetime))
		return worker.DeleteInBatches(
			func(limit int) ([]string, error) { return table.Query().Where(old).Limit(limit).IDs(ctx) },
			func(ids []string) (int, error) { return table.Delete().Where(receipt.IDIn(ids...)).Exec(ctx) })
	}}
}
