package testserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Certificate is a key pair, in memory and in PEM files.
type Certificate struct {
	CertFile, KeyFile string
	KeyPair           tls.Certificate
}

// CA is a private certificate authority.
type CA struct{ Certificate }

// NewCA generates a self-signed authority.
func NewCA(t testing.TB) *CA {
	return &CA{createCertificate(t, &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil)}
}

// Issue generates a certificate for a server or a client. Each host is a DNS name or an IP address.
func (ca *CA) Issue(t testing.TB, hosts ...string) Certificate {
	template := &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return createCertificate(t, template, ca)
}

// IssueParameters returns the parameters of a URL or DSN that trust the authority and present a new client certificate.
func (ca *CA) IssueParameters(t testing.TB) string {
	client := ca.Issue(t)
	return "tls_ca=" + ca.CertFile + "&tls_cert=" + client.CertFile + "&tls_key=" + client.KeyFile
}

// createCertificate makes a self-signed certificate if issuer is nil.
func createCertificate(t testing.TB, template *x509.Certificate, issuer *CA) Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template.Subject = pkix.Name{CommonName: rand.Text()}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, parentKey := template, any(key)
	if issuer != nil {
		parent, parentKey = issuer.KeyPair.Leaf, issuer.KeyPair.PrivateKey
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	directory := t.TempDir()
	c := Certificate{CertFile: filepath.Join(directory, "cert.pem"), KeyFile: filepath.Join(directory, "key.pem")}
	require.NoError(t, os.WriteFile(c.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER}), 0o600))
	require.NoError(t, os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	c.KeyPair, err = tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	require.NoError(t, err)
	return c
}
