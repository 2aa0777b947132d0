package accounts

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/text"
)

const (
	minPassword = 8
	maxPassword = 256

	argonKiB    = 19 << 10
	argonPasses = 2
	saltBytes   = 16
	keyBytes    = 32
	// The PHC string format. A hash names its own costs, so they can be raised later.
	hashPrefix = "$argon2id$v=19$m=%d,t=%d,p=1$"

	hashQueueTimeout = 10 * time.Second
)

var phcBase64 = base64.RawStdEncoding

// hasher runs argon2id on at most half of the cores, so that a flood of
// sign-ins takes neither all the memory nor all the time.
type hasher struct{ turns *semaphore.Weighted }

func newHasher() *hasher {
	return &hasher{semaphore.NewWeighted(int64(min(max(runtime.GOMAXPROCS(0)/2, 1), 8)))}
}

func checkPassword(form *text.Form, field, password string) {
	if length := utf8.RuneCountInString(password); length < minPassword || length > maxPassword {
		form.Refuse(fault.Invalid, field, "must be %d to %d characters long", minPassword, maxPassword)
	}
}

func (h *hasher) hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // It never fails.
	return h.derive(ctx, password, salt, argonKiB, argonPasses)
}

// matches takes as long for an account with no password, or no account, as for any other.
func (h *hasher) matches(ctx context.Context, password, hash string) (bool, error) {
	var kib, passes uint32
	var rest string
	if _, err := fmt.Sscanf(hash, hashPrefix+"%s", &kib, &passes, &rest); err != nil {
		kib, passes = argonKiB, argonPasses
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, _ := phcBase64.DecodeString(encodedSalt) // A damaged salt gives a hash that does not match.
	derived, err := h.derive(ctx, password, salt, kib, passes)
	return err == nil && subtle.ConstantTimeCompare([]byte(derived), []byte(hash)) == 1, err
}

func (h *hasher) derive(ctx context.Context, password string, salt []byte, kib, passes uint32) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hashQueueTimeout)
	defer cancel()
	if err := h.turns.Acquire(ctx, 1); err != nil {
		return "", fault.New(fault.Unavailable, "Too many people are signing in. Try again shortly.")
	}
	defer h.turns.Release(1)
	// Keyboards differ in how they compose accents.
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, passes, kib, 1, keyBytes)
	return fmt.Sprintf(hashPrefix+"%s$%s", kib, passes, phcBase64.EncodeToString(salt), phcBase64.EncodeToString(key)), nil
}
