package server

import (
	"net/http"
	"slices"
)

// Origins are the sites whose pages may call the API, or "*" for all. A token
// is never a cookie, so a browser is not told to send credentials.
type Origins []string

var (
	exposedHeaders = []string{"Larder-Stale, Retry-After, ETag"}
	allowedMethods = []string{"GET, POST"}
	preflightAge   = []string{"7200"}
)

func (o Origins) allow(origin string) bool {
	return slices.Contains(o, origin) || slices.Contains(o, "*")
}

// handle sets the CORS headers, and reports whether the request was a preflight, which it has answered.
func (o Origins) handle(w http.ResponseWriter, r *http.Request) bool {
	origin := headerOf(r, "Origin")
	if origin == "" {
		return false
	}
	header, allowed := w.Header(), o.allow(origin)
	if header["Vary"] = varies; allowed {
		header["Access-Control-Allow-Origin"], header["Access-Control-Expose-Headers"] = []string{origin}, exposedHeaders
	}
	if r.Method != http.MethodOptions {
		return false
	}
	if header["Cache-Control"] = noStore; !allowed {
		http.Error(w, "this origin is not in LARDER_CORS_ORIGINS", http.StatusForbidden)
		return true
	}
	// Clients add headers of their own, and none of them grants anything.
	header["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
	header["Access-Control-Allow-Methods"], header["Access-Control-Max-Age"] = allowedMethods, preflightAge
	w.WriteHeader(http.StatusNoContent)
	return true
}
