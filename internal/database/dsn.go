package database

import (
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/larder/larder/internal/tlsconfig"
)

var tlsFileParameter = regexp.MustCompile(`[?&]tls_(ca|cert|key)=[^&]*`)

func parseDSN(dsn string) (*mysql.Config, error) {
	// The driver takes the last slash for the start of the database's name.
	dsn = tlsFileParameter.ReplaceAllStringFunc(dsn, strings.NewReplacer("/", "%2F").Replace)
	config, err := mysql.ParseDSN(dsn)
	if err != nil && strings.Contains(err.Error(), "unknown config name") {
		return nil, errors.New("the MySQL DSN's tls parameter must be true, false, skip-verify or preferred; give a private CA as tls_ca=FILE")
	}
	if err != nil || config.DBName == "" {
		// The driver's message may quote the password.
		return nil, errors.New("the MySQL DSN must look like user:password@tcp(host:3306)/database")
	}
	if err := applyTLSParameters(config); err != nil {
		return nil, fmt.Errorf("the MySQL DSN's TLS parameters are invalid: %w", err)
	}
	return config, nil
}

// applyTLSParameters turns TLS on if the DSN has any of [tlsconfig.Parameters].
func applyTLSParameters(config *mysql.Config) error {
	parameters := tlsconfig.Extract(func(name string) string {
		defer delete(config.Params, name) // The driver would send it as a session variable.
		return config.Params[name]
	})
	switch {
	case parameters.IsZero():
		return nil
	case config.TLSConfig == "false" || config.AllowFallbackToPlaintext:
		return errors.New("tls_ca, tls_cert, tls_key and tls_server_name cannot be used with tls=false, tls=preferred or allowFallbackToPlaintext")
	case config.TLS == nil:
		config.TLS = new(tls.Config) // The driver sets ServerName from the address.
	}
	return parameters.Apply(config.TLS)
}
