// Package tlsconfig builds a TLS client configuration from the parameters that the Redis URL and the MySQL DSN share.
package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
)

// Parameters are the values of tls_ca, tls_cert, tls_key and tls_server_name.
type Parameters struct {
	CAFile, CertFile, KeyFile string
	ServerName                string
}

// Extract reads the parameters through take, which must also remove each: the client libraries do not know them.
func Extract(take func(name string) string) Parameters {
	return Parameters{CAFile: take("tls_ca"), CertFile: take("tls_cert"), KeyFile: take("tls_key"), ServerName: take("tls_server_name")}
}

// IsZero reports whether no parameter is set.
func (p Parameters) IsZero() bool { return p == Parameters{} }

// Apply loads the files into config. With tls_ca, InsecureSkipVerify skips only the check of the server's name.
func (p Parameters) Apply(config *tls.Config) error {
	// A file error quotes the path, which here would be a private key.
	if strings.Contains(p.CAFile+p.CertFile+p.KeyFile, "-----BEGIN") {
		return errors.New("tls_ca, tls_cert and tls_key must be paths of PEM files, not their contents")
	}
	config.ServerName = cmp.Or(p.ServerName, config.ServerName)
	if p.CAFile != "" {
		content, err := os.ReadFile(p.CAFile)
		if err != nil {
			return fmt.Errorf("tls_ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(content) {
			return fmt.Errorf("tls_ca: %s contains no PEM certificate", p.CAFile)
		}
		if config.InsecureSkipVerify {
			config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state, config.RootCAs) }
		}
	}
	return p.applyClientCertificate(config)
}

func (p Parameters) applyClientCertificate(config *tls.Config) error {
	if p.CertFile == "" {
		if p.KeyFile != "" {
			return errors.New("tls_key is set without tls_cert")
		}
		return nil
	}
	keyFile := cmp.Or(p.KeyFile, p.CertFile)
	initial, err := tls.LoadX509KeyPair(p.CertFile, keyFile)
	if err != nil {
		return fmt.Errorf("tls_cert and tls_key: %w", err)
	}
	// Each handshake reads the files, so a renewed certificate needs no restart.
	var lastValid atomic.Pointer[tls.Certificate]
	lastValid.Store(&initial)
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		// During a renewal, one file may have been replaced before the other.
		if current, err := tls.LoadX509KeyPair(p.CertFile, keyFile); err == nil {
			lastValid.Store(&current)
		}
		return lastValid.Load(), nil
	}
	return nil
}

// WithAlternativeNames returns a copy of config that accepts a certificate for serverName or for any of the alternatives.
func WithAlternativeNames(config *tls.Config, serverName string, alternatives []string) *tls.Config {
	config = config.Clone()
	if config.ServerName = serverName; config.InsecureSkipVerify {
		return config
	}
	config.InsecureSkipVerify = true // The built-in verification takes one name, so VerifyConnection replaces it.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := verifyChain(state, config.RootCAs); err != nil {
			return err
		}
		leaf := state.PeerCertificates[0]
		if err := leaf.VerifyHostname(serverName); err != nil &&
			!slices.ContainsFunc(alternatives, func(name string) bool { return leaf.VerifyHostname(name) == nil }) {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	return config
}

// verifyChain uses the system's roots if roots is nil.
func verifyChain(state tls.ConnectionState, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := state.PeerCertificates[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
	}
	return nil
}
