package namespace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/larder/larder/internal/database"
)

// The settings that make up a record.
const (
	// Setting holds the namespace.
	Setting = "cache"
	// ParentSetting holds the lineages whose history this one has yet to inherit, separated by spaces.
	ParentSetting = "parent_lineage"

	previousSetting = "previous_cache"
	lineageSetting  = "lineage"
	locationSetting = "location"
)

var settingNames = []string{Setting, previousSetting, lineageSetting, ParentSetting, locationSetting}

// record is what the database stores about its keys in Redis.
type record struct {
	// previous tells a process that was replaced from one whose record a restore overwrote.
	namespace, previous string
	lineage, parents    string
	// location is where the database was when a process last used it.
	location string
}

func parseRecord(settings map[string]string) record {
	return record{settings[Setting], settings[previousSetting], settings[lineageSetting], settings[ParentSetting], settings[locationSetting]}
}

func readRecord(ctx context.Context, db *database.DB) (record, error) {
	settings, err := db.Settings(ctx, settingNames...)
	return parseRecord(settings), err
}

func updateRecord(ctx context.Context, db *database.DB, change func(*record) error) error {
	return db.UpdateSettings(ctx, settingNames, func(settings map[string]string) error {
		r := parseRecord(settings)
		err := change(&r)
		settings[Setting], settings[previousSetting] = r.namespace, r.previous
		settings[lineageSetting], settings[ParentSetting], settings[locationSetting] = r.lineage, r.parents, r.location
		return err
	})
}

func (r *record) replaceNamespace() { r.namespace, r.previous = newID(), r.namespace }

// forkLineage starts a lineage that inherits from the old one, and from otherParent if that is not "".
func (r *record) forkLineage(location, otherParent string) {
	const maxParents = 8 // A setting has 255 characters.
	parents := slices.Compact(strings.Fields(r.lineage + " " + otherParent + " " + r.parents))
	r.lineage, r.parents, r.location = newID(), strings.Join(parents[:min(len(parents), maxParents)], " "), location
}

func newID() string { return "larder:" + rand.Text()[:6] }

func locationOf(db *database.DB) string { return digest(db.Location()) }

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
