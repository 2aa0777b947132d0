// Package schema declares Larder's tables. A change here needs a migration:
// see ent/migrations.
//
// There are no foreign keys: accounts and products are never deleted, and a
// key would add a shared lock on a popular row to every write that names it.
// No column is nullable: optional text is empty when there is none.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"

	"github.com/larder/larder/internal/clock"
)

func instant(name string) ent.Field { return field.Int64(name).GoType(clock.Instant(0)) }

func url(name string) ent.Field { return field.Text(name) }
