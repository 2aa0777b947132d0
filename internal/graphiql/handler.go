// Package graphiql serves the GraphiQL page from the binary, so that it works
// with no CDN and no network.
//
// The files in dist are built by `npm run build` in web/graphiql. They are
// committed so that building Larder needs no Node.
package graphiql

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const mountPath = "/graphiql"

// The editor writes style elements as it runs, and its icon font is a data URL.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; worker-src 'self'; connect-src 'self'; " +
	"style-src 'self' 'unsafe-inline'; font-src data:; img-src 'self' data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Handler serves the page at /graphiql and its assets beneath that path. Mount
// it at both "/graphiql" and "/graphiql/", without stripping the prefix. The
// page sends its operations to /graphql on its own origin.
func Handler() http.Handler {
	return http.HandlerFunc(serve)
}

func serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "GraphiQL is a page; send operations to /graphql", http.StatusMethodNotAllowed)
		return
	}

	file, err := loadAsset(assetName(r.URL.Path), acceptsGzip(r.Header))
	if errors.Is(err, fs.ErrNotExist) {
		http.NotFound(w, r)
		return
	}
	if err != nil {
		http.Error(w, "this binary's GraphiQL bundle is damaged", http.StatusInternalServerError)
		return
	}

	header.Set("Content-Type", file.contentType)
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	// File names stay the same across releases, so a browser must ask each time.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", file.etag)
	header.Add("Vary", "Accept-Encoding")
	if file.gzipped {
		header.Set("Content-Encoding", "gzip")
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.body))
}

func assetName(urlPath string) string {
	if urlPath == mountPath || urlPath == mountPath+"/" {
		return "index.html"
	}
	return strings.TrimPrefix(urlPath, mountPath+"/")
}

// acceptsGzip ignores the wildcard, since plain bytes suit such a client too.
func acceptsGzip(header http.Header) bool {
	for offer := range strings.SplitSeq(strings.Join(header.Values("Accept-Encoding"), ","), ",") {
		coding, weight, weighted := strings.Cut(strings.ToLower(offer), ";")
		if strings.TrimSpace(coding) != "gzip" {
			continue
		}
		if !weighted {
			return true
		}
		quality, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(weight), "q="), 64)
		return err == nil && quality > 0
	}
	return false
}
