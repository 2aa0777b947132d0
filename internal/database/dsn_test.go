package database

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testserver"
)

func TestDSNTakesEscapedAndUnescapedPaths(t *testing.T) {
	ca := testserver.NewCA(t)
	for _, path := range []string{ca.CertFile, url.QueryEscape(ca.CertFile)} {
		config, err := parseDSN("larder:a/b?c@tcp(127.0.0.1:1)/shop?tls_ca=" + path + "&tls_server_name=db.test&sql_notes=0")
		require.NoError(t, err)
		require.Equal(t, []string{"a/b?c", "shop", "db.test"}, []string{config.Passwd, config.DBName, config.TLS.ServerName})
		require.NotNil(t, config.TLS.RootCAs)
		require.Equal(t, map[string]string{"sql_notes": "0"}, config.Params)
	}
}

func TestDSNErrorsNameTheParameterAndNoPassword(t *testing.T) {
	ca := testserver.NewCA(t)
	for query, expected := range map[string]string{
		"tls=custom":                          "must be true, false",
		"tls=false&tls_ca=" + ca.CertFile:     "cannot be used with tls=false",
		"tls=preferred&tls_ca=" + ca.CertFile: "cannot be used with tls=false",
		"tls_ca=" + ca.CertFile + ".missing":  "tls_ca: open",
	} {
		_, err := parseDSN("larder:hunter2@tcp(127.0.0.1:1)/shop?" + query)
		require.ErrorContains(t, err, expected)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
