// Package demo is the sample shop. Its cooks, recipes and pictures are made up by a model.
package demo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/shop"
)

// PicturePath is where [Pictures] must be served.
const PicturePath = "/demo/pictures/"

const (
	// fileOrigin starts the pictures' URLs in the files, and is replaced by the server's.
	fileOrigin = "http://demo.invalid"

	// The accounts whose password and tokens are printed.
	cookHandle  = "mei"
	adminHandle = "admin"

	// The password is set before the data is loaded, and the origin after.
	// A shop is a demo for as long as it has the password.
	passwordSetting = "demo-password"
	originSetting   = "demo-origin"
)

var (
	//go:embed shop
	files embed.FS
	//go:embed pictures
	pictures embed.FS
)

// Pictures serves the sample shop's pictures.
func Pictures() http.Handler { return http.StripPrefix("/demo", http.FileServerFS(pictures)) }

// Prepare loads the sample data into a new shop, and returns text that tells
// how to get in. It leaves a shop with other data alone. It must run before
// anything has been cached.
func Prepare(ctx context.Context, s *shop.Shop, origin string) (welcome string, err error) {
	inUse, err := hasData(ctx, s)
	if err != nil {
		return "", err
	}
	// Each demo has its own password: there is no account that a stranger could know.
	password, err := s.DB.UpdateSetting(ctx, passwordSetting, func(password string) (string, error) {
		if inUse {
			return password, nil
		}
		return cmp.Or(password, strings.ToLower(rand.Text()[:12])), nil
	})
	if err != nil {
		return "", err
	}
	if err := followOrigin(ctx, s, origin); err != nil {
		return "", fmt.Errorf("moving the sample pictures: %w", err)
	}
	if password == "" {
		return fmt.Sprintf("  Storefront  %s/\n  GraphiQL    %[1]s/graphiql\n\nThis folder holds a shop of your own, so no sample data was added.\n"+
			"To sign in, get a token from `larder token HANDLE`.\n", origin), nil
	}
	if err := load(ctx, s, origin); err != nil {
		return "", fmt.Errorf("loading the sample shop: %w", err)
	}

	cook, err := s.Accounts.Grant(ctx, accounts.Grant{Handle: cookHandle, Password: password})
	if err != nil {
		return "", err
	}
	admin, err := s.Accounts.Grant(ctx, accounts.Grant{Handle: adminHandle, Password: password, Admin: true})
	if errors.Is(err, accounts.ErrNotAdmin) { // The demo's admin was deleted, and a user registered the handle.
		admin, err = s.Accounts.Grant(ctx, accounts.Grant{Handle: adminHandle, Password: password, Promote: true})
	}
	return fmt.Sprintf(`  Storefront      %[1]s/
  GraphiQL        %[1]s/graphiql
    as Mei        %[1]s/graphiql#token=%[2]s
    as the admin  %[1]s/graphiql#token=%[3]s
  API             %[1]s/graphql

Sign in to the storefront with the handle "mei" or "admin" and the
password "%[4]s". An app of your own calls signIn with the same, and
sends the token as "Authorization: Bearer <token>".
`, origin, cook.Token, admin.Token, password), err
}

// Retire turns a demo into an ordinary shop, in which nothing that [Prepare]
// printed signs anyone in. It does nothing to any other shop.
func Retire(ctx context.Context, s *shop.Shop) error {
	if password, err := s.DB.Setting(ctx, passwordSetting); err != nil || password == "" {
		return err
	}
	for _, handle := range []string{cookHandle, adminHandle} {
		if err := s.Accounts.LockOut(ctx, handle); err != nil {
			return fmt.Errorf("locking the demo's accounts: %w", err)
		}
	}
	s.Logger.Warn("this folder held the demo: its sample data stays, but mei and admin have lost their passwords and tokens; " +
		"get a new token from `larder token HANDLE`")
	return set(ctx, s, passwordSetting, "")
}

// hasData need not look for cookbooks, since each has an author.
func hasData(ctx context.Context, s *shop.Shop) (bool, error) {
	if found, err := s.DB.Read.Account.Query().Exist(ctx); err != nil || found {
		return found, err
	}
	return s.DB.Read.Sku.Query().Exist(ctx)
}

func set(ctx context.Context, s *shop.Shop, name, content string) error {
	_, err := s.DB.UpdateSetting(ctx, name, func(string) (string, error) { return content, nil })
	return err
}

// load imports the sample data, unless that has been done.
func load(ctx context.Context, s *shop.Shop, origin string) error {
	if loadedAt, err := s.DB.Setting(ctx, originSetting); err != nil || loadedAt != "" {
		return err
	}
	for _, kind := range []string{"authors", "skus", "cookbooks"} {
		_, err := s.Import(ctx, kind, func(string) (io.Reader, error) {
			lines, err := files.ReadFile("shop/" + kind + ".jsonl")
			return bytes.NewReader(bytes.ReplaceAll(lines, []byte(fileOrigin), []byte(origin))), err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", kind, err)
		}
	}
	return set(ctx, s, originSetting, origin)
}

// followOrigin keeps the pictures working when the demo starts on another address.
func followOrigin(ctx context.Context, s *shop.Shop, to string) error {
	from, err := s.DB.Setting(ctx, originSetting)
	if err != nil || from == "" || from == to {
		return err
	}
	for table, columns := range map[string][]string{
		"accounts": {"avatar_url"}, "skus": {"image_urls"}, "cookbooks": {"cover_url", "image_urls", "steps"},
	} {
		for _, column := range columns {
			statement := fmt.Sprintf("UPDATE %s SET %s = replace(%[2]s, ?, ?)", table, column)
			if _, err := s.DB.Write.ExecContext(ctx, statement, from+PicturePath, to+PicturePath); err != nil {
				return err
			}
		}
	}
	return set(ctx, s, originSetting, to)
}
