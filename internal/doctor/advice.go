package doctor

import "strings"

// connectionAdvice matches on text, since TLS alerts have no exported type and a Redis reply is only a string.
var connectionAdvice = []struct{ errorText, advice string }{
	{"signed by unknown authority", "Give the CA's PEM file as tls_ca in SETTING, or as SSL_CERT_FILE."},
	{"certificate has expired", "Renew the server's certificate, or correct this machine's clock."},
	{"x509:", "Connect by a name that the server's certificate lists, or give that name as tls_server_name in SETTING."},
	{"remote error: tls:", "Give a client certificate that the server trusts, as tls_cert and tls_key in SETTING."},
	{"does not look like a TLS handshake", "Turn TLS on in the server, or off in SETTING."},
	{"server does not support TLS", "Turn TLS on in the server, or off in SETTING."},
	{"Error 3159", "Add tls=true to SETTING."},
	{"Error 1045", "Correct the user and password in SETTING. An account with REQUIRE SSL also needs tls=true, and one with REQUIRE X509 tls_cert and tls_key."},
	{"Error 1044", "Create the database, and grant the user privileges on it."},
	{"NOAUTH", "Add the password to SETTING."},
	{"WRONGPASS", "Correct the user and password in SETTING."},
	{"OOM command", "Raise maxmemory, and set maxmemory-policy to allkeys-lru."},
	{"NOPERM", "Add that command to the user's ACL."},
}

// GetConnectionAdvice says how to fix the error of a connection that setting describes, or returns fallback.
func GetConnectionAdvice(err error, setting, fallback string) string {
	for _, entry := range connectionAdvice {
		if strings.Contains(err.Error(), entry.errorText) {
			return strings.ReplaceAll(entry.advice, "SETTING", setting)
		}
	}
	return fallback
}
