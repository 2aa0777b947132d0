package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/transfer"
)

type importCommand struct {
	Kind string `arg:"" enum:"authors,skus,cookbooks" help:"authors, skus or cookbooks."`
	File string `arg:"" help:"A JSON Lines file, or for skus a table that ends in .csv, .tsv or .txt."`

	DryRun   bool              `help:"Check the file and report what it would change, but change nothing."`
	Encoding transfer.Encoding `placeholder:"NAME" help:"The file's encoding, such as gbk or windows-1252. Default: UTF-8."`
}

func (c importCommand) Run(ctx context.Context, in *invocation) (err error) {
	info, err := os.Stat(c.File)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s must be an ordinary file, since it is read once to check it and again to import it", c.File)
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	role, outcome := visitor, "%s: %d created, %d updated, %d unchanged\n"
	if c.DryRun {
		role, outcome = reader, "%s: %d to create, %d to update, %d unchanged (a dry run: nothing was changed)\n"
	}
	return in.withShop(ctx, role, func(ctx context.Context, s *shop.Shop) error {
		bar := in.progressBar(info.Size(), progressbar.OptionShowBytes(true))
		counts, err := c.apply(ctx, s, func(purpose string) (io.Reader, error) {
			bar.Reset()
			bar.Describe(purpose + " " + c.Kind)
			return io.TeeReader(io.NewSectionReader(file, 0, info.Size()), bar), nil
		})
		_ = bar.Clear() // Only the terminal is concerned.
		if err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
		_, err = fmt.Fprintf(in.stdout, outcome, c.Kind, counts.Created, counts.Updated, counts.Unchanged)
		return err
	})
}

func (c importCommand) apply(ctx context.Context, s *shop.Shop, source transfer.Source) (transfer.Counts, error) {
	isTable := slices.Contains([]string{".csv", ".tsv", ".txt"}, strings.ToLower(filepath.Ext(c.File)))
	format := s.Format(c.Kind).Reading(transfer.Syntax{CSV: isTable, Encoding: c.Encoding})
	if c.DryRun {
		return format.Check(ctx, s.DB, source)
	}
	return format.Import(ctx, s.DB, s.Outbox, source)
}

type exportCommand struct {
	Kind string `arg:"" enum:"authors,skus,cookbooks" help:"authors, skus or cookbooks."`
}

func (c exportCommand) Run(ctx context.Context, in *invocation) error {
	return in.withShop(ctx, reader, func(ctx context.Context, s *shop.Shop) error {
		if isTerminal(in.stdout) { // The lines themselves show the progress.
			return s.Format(c.Kind).Export(ctx, in.stdout, func(int) {})
		}
		bar := in.countingBar(-1, "exporting "+c.Kind)
		defer func() { _ = bar.Finish() }()
		return s.Format(c.Kind).Export(ctx, in.stdout, func(lines int) { _ = bar.Add(lines) })
	})
}
