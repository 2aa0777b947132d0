// Package app is the larder program: its settings, its commands, and the wiring behind them.
package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/larder/larder/internal/server"
)

// version is set by the linker in a release.
var version string

type commandLine struct {
	Settings

	Demo    demoCommand    `cmd:"" help:"Run a sample shop, with nothing else to install."`
	Serve   serveCommand   `cmd:"" help:"Serve the API, with a worker unless --worker=false."`
	Worker  workerCommand  `cmd:"" name:"worker" help:"Run a worker alone."`
	Migrate migrateCommand `cmd:"" name:"migrate" help:"Create or upgrade the tables."`
	Import  importCommand  `cmd:"" help:"Check a JSON Lines or CSV file, then import it."`
	Export  exportCommand  `cmd:"" help:"Write JSON Lines to standard output."`
	Seed    seedCommand    `cmd:"" help:"Add generated cookbooks, with their authors and products."`
	Token   tokenCommand   `cmd:"" help:"Print a bearer token, creating the account if there is none."`
	Caches  cacheCommand   `cmd:"" name:"cache" help:"Act on the cache."`
	Doctor  doctorCommand  `cmd:"" help:"Check the settings and each service, and say what to change."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// invocation is what every command is run with.
type invocation struct {
	*Settings
	stdout, stderr io.Writer
	logger         *slog.Logger
	probes         server.Probes
}

// Run runs one command until it finishes or ctx ends, and returns the exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var line commandLine
	helped := false
	parser := kong.Must(&line, kong.Name("larder"), kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }),
		kong.Description("A GraphQL backend for a recipe community with a shop."), kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):len(args):len(args)], "--help")
	}
	command, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		parser.Errorf("%s; see `larder --help`", err)
		return 2
	}
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(&invocation{Settings: &line.Settings, stdout: stdout, stderr: stderr, logger: line.newLogger(stderr)}); err != nil {
		parser.Errorf("%s", err)
		return 1
	}
	return 0
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

type versionCommand struct{}

func (versionCommand) Run(in *invocation) error {
	_, err := fmt.Fprintln(in.stdout, "larder", release())
	return err
}

// release is the program's version.
func release() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	return cmp.Or(version, built)
}
