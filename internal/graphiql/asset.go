package graphiql

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"
)

//go:embed dist
var dist embed.FS

// The mime package is not used because its answers depend on the host's files.
var contentTypes = map[string]string{
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".txt":  "text/plain; charset=utf-8",
}

// asset is one file in one encoding.
type asset struct {
	body        []byte
	gzipped     bool
	contentType string
	etag        string
}

func newAsset(name string, body []byte, gzipped bool) asset {
	digest := sha256.Sum256(body)
	return asset{
		body:        body,
		gzipped:     gzipped,
		contentType: contentTypes[path.Ext(name)],
		etag:        fmt.Sprintf(`"%x"`, digest[:16]),
	}
}

// encodings holds a file's two forms. Each is made once, on first use, so an
// unvisited page costs no memory and repeated requests cost no decompression.
type encodings struct {
	stored, plain func() (asset, error)
}

var bundle = sync.OnceValues(func() (map[string]encodings, error) {
	entries, err := dist.ReadDir("dist")
	if err != nil {
		return nil, err
	}
	files := make(map[string]encodings, len(entries))
	for _, entry := range entries {
		name, gzipped := strings.CutSuffix(entry.Name(), ".gz")
		stored := sync.OnceValues(func() (asset, error) {
			body, err := dist.ReadFile("dist/" + entry.Name())
			return newAsset(name, body, gzipped), err
		})
		plain := sync.OnceValues(func() (asset, error) {
			file, err := stored()
			if err != nil || !gzipped {
				return file, err
			}
			body, err := gunzip(file.body)
			return newAsset(name, body, false), err
		})
		files[name] = encodings{stored: stored, plain: plain}
	}
	return files, nil
})

// loadAsset returns fs.ErrNotExist for a name that is not in the bundle.
func loadAsset(name string, allowGzip bool) (asset, error) {
	files, err := bundle()
	if err != nil {
		return asset{}, err
	}
	file, ok := files[name]
	switch {
	case !ok:
		return asset{}, fs.ErrNotExist
	case allowGzip:
		return file.stored()
	default:
		return file.plain()
	}
}

func gunzip(compressed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
