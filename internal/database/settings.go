package database

import (
	"context"
	"maps"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/setting"
)

// Setting returns a fact stored with the shop's data, or "".
func (db *DB) Setting(ctx context.Context, name string) (string, error) {
	settings, err := db.Settings(ctx, name)
	return settings[name], err
}

// Settings returns several settings, by name, as they were at one moment.
func (db *DB) Settings(ctx context.Context, names ...string) (map[string]string, error) {
	rows, err := db.Write.Setting.Query().Where(setting.IDIn(names...)).All(ctx)
	return Index(rows, func(row *ent.Setting) (string, string) { return row.ID, row.Content }), err
}

// UpdateSetting stores what change makes of a setting, and returns it. One
// that was never set is "". Processes that call it at once take turns.
func (db *DB) UpdateSetting(ctx context.Context, name string, change func(content string) (string, error)) (content string, err error) {
	err = db.UpdateSettings(ctx, []string{name}, func(settings map[string]string) (err error) {
		content, err = change(settings[name])
		settings[name] = content
		return err
	})
	return content, err
}

// UpdateSettings is [DB.UpdateSetting] for several, which it locks in the order of names. Change edits the map.
func (db *DB) UpdateSettings(ctx context.Context, names []string, change func(settings map[string]string) error) error {
	update := func(tx *ent.Client) error {
		stored := map[string]string{}
		for _, name := range names {
			row, err := tx.Setting.Query().Where(setting.ID(name), ForUpdate).Only(ctx)
			if ent.IsNotFound(err) {
				row, err = tx.Setting.Create().SetID(name).SetContent("").Save(ctx)
			}
			if err != nil {
				return err
			}
			stored[name] = row.Content
		}
		changed := maps.Clone(stored)
		err := change(changed)
		for _, name := range names {
			if err == nil && changed[name] != stored[name] {
				err = tx.Setting.Update().Where(setting.ID(name)).SetContent(changed[name]).Exec(ctx)
			}
		}
		return err
	}
	return RetryLockTimeouts(func(bool) error { return db.Transact(ctx, update) })
}
