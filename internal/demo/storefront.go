package demo

import (
	"embed"
	"net/http"

	"github.com/larder/larder/internal/persisted"
)

// StorefrontPath is where [Storefront] must be served, as well as at "/".
const StorefrontPath = "/storefront/"

// Pictures are in users' own storage, so they alone may come from anywhere.
const storefrontPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src http: https:; " +
	"require-trusted-types-for 'script'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// These are built by `npm run build` in examples/storefront, and committed so that building Larder needs no Node.
var (
	//go:embed storefront
	storefront embed.FS
	//go:embed storefront/persisted-documents.json
	manifest []byte
)

// Manifest has the operations that the storefront sends by id.
func Manifest() persisted.Source { return persisted.Source{Name: "of the storefront", Bytes: manifest} }

// Storefront serves the example app's page and files.
func Storefront() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", storefrontPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		// File names stay the same across releases, so a browser must ask each time.
		header.Set("Cache-Control", "no-cache")
		if r.URL.Path == "/" {
			http.ServeFileFS(w, r, storefront, "storefront/index.html")
		} else {
			http.FileServerFS(storefront).ServeHTTP(w, r)
		}
	})
}
