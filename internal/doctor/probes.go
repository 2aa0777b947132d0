package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/larder/larder/internal/inspect"
)

// AddRedisProbe adds one finding for each cause of the failures.
func (s *Section) AddRedisProbe(failures []inspect.CommandFailure) {
	var deniedCommands, otherCommands []string
	var keyErr, clusterErr, otherErr error
	for _, failure := range failures {
		switch text := failure.Err.Error(); {
		case strings.HasPrefix(text, "NOPERM") && strings.Contains(text, "to run the '"+failure.Command+"'"):
			deniedCommands = append(deniedCommands, failure.Command)
		case strings.HasPrefix(text, "NOPERM") && strings.Contains(text, " key"):
			keyErr = failure.Err
		case strings.HasPrefix(text, "MOVED") || strings.HasPrefix(text, "CROSSSLOT"):
			clusterErr = failure.Err
		default:
			otherCommands, otherErr = append(otherCommands, failure.Command), cmp.Or(otherErr, failure.Err)
		}
	}
	if len(failures) == 0 {
		s.OK("every command and script that Larder uses works on keys under larder:")
	}
	if len(deniedCommands) > 0 {
		s.Fail("the ACL user may not run %s", strings.ToUpper(strings.Join(deniedCommands, ", "))).
			Advise("Add +%s to its ACL on every node. Larder needs each, and EVAL and EVALSHA for its scripts.", strings.Join(deniedCommands, " +"))
	}
	if keyErr != nil {
		s.Fail("the ACL user may not read and write the keys under larder: (%s)", keyErr).Advise("Add ~larder:* to its ACL on every node.")
	}
	if clusterErr != nil {
		s.Fail("the server is a Cluster node, so nothing would be cached: %s", clusterErr).Advise("Start LARDER_REDIS_URL with redis+cluster://, or rediss+cluster:// for TLS.")
	}
	if otherErr != nil {
		s.Fail("Redis fails %s: %s", strings.ToUpper(abbreviateList(otherCommands)), otherErr).
			Advise("%s", GetConnectionAdvice(otherErr, "LARDER_REDIS_URL", "Larder needs a writable Redis 6.2 or later, with none of its commands disabled."))
	}
}

// AddPrivileges adds the findings on the MySQL user. Schema privileges are required only if willMigrate.
func (s *Section) AddPrivileges(missing inspect.MissingPrivileges, willMigrate bool) {
	for _, privilege := range slices.Sorted(maps.Keys(missing.Data)) {
		s.Fail("the user lacks the %s privilege on %s", privilege, abbreviateList(missing.Data[privilege])).Advise("GRANT %s on the whole database.", privilege)
	}
	switch names := strings.Join(missing.Schema, ", "); {
	case len(missing.Schema) > 0 && willMigrate:
		s.Fail("the user lacks privileges that migrations need: %s", names).Advise("GRANT %s on the whole database, or run `larder migrate` as another user.", names)
	case slices.Contains(missing.Schema, "ALTER"):
		s.Warn("the user lacks the ALTER privilege").Advise("GRANT ALTER on the whole database. After a restore, Larder uses it to skip the ids that were already issued.")
	case len(missing.Data) == 0:
		s.OK("the user has the privileges that Larder needs")
	}
}

func abbreviateList(names []string) string {
	const maxNames = 4
	if len(names) > maxNames {
		return strings.Join(names[:maxNames], ", ") + ", ..."
	}
	return strings.Join(names, ", ")
}
