package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/deltasql/deltasql/server"
)

const (
	tlsRequired = "required"
	tlsOptional = "optional"
)

type tlsFlags struct{ mode, certificate, key string }

func (f *tlsFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.mode, "tls", "", "the `mode`: required, or optional behind a proxy that ends TLS (default required beyond loopback)")
	flags.StringVar(&f.certificate, "tls-cert", "", "a PEM `file` with the certificate chain (default one that the server makes)")
	flags.StringVar(&f.key, "tls-key", "", "a PEM `file` with the private key")
}

func (f *tlsFlags) check() error {
	if f.mode != "" && f.mode != tlsRequired && f.mode != tlsOptional {
		return misuse("--tls is %s or %s, not %q", tlsRequired, tlsOptional, f.mode)
	}
	if (f.certificate == "") != (f.key == "") {
		return misuse("--tls-cert and --tls-key go together")
	}
	return nil
}

// configure leaves loopback without TLS unless it is asked for, since most clients use what is offered.
func (f *tlsFlags) configure(config *server.Config, listen net.IP) (err error) {
	config.DemandsTLS = f.mode == tlsRequired || f.mode == "" && !listen.IsLoopback()
	var certificate tls.Certificate
	switch {
	case f.certificate != "":
		if certificate, err = tls.LoadX509KeyPair(f.certificate, f.key); err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	case config.DemandsTLS || !listen.IsLoopback():
		if certificate, err = selfSigned(listen); err != nil {
			return fmt.Errorf("could not make a TLS certificate: %w", err)
		}
	default:
		return nil
	}
	config.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	config.Logger.Info("TLS certificate", "sha256_fingerprint", fingerprint(certificate), "self_signed", f.certificate == "", "required", config.DemandsTLS)
	return nil
}

// selfSigned makes a certificate whose key never leaves the process.
func selfSigned(listen net.IP) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "deltasql"},
		NotBefore:   time.Now().AddDate(0, 0, -1),
		NotAfter:    time.Now().AddDate(10, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	if listen.IsGlobalUnicast() {
		template.IPAddresses = append(template.IPAddresses, listen)
	}
	// A certificate holds only ASCII names.
	if host, err := os.Hostname(); err == nil && !strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		template.DNSNames = append(template.DNSNames, host)
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key}, err
}

// fingerprint is spelled as openssl x509 -fingerprint -sha256 prints it.
func fingerprint(certificate tls.Certificate) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Certificate[0])), " ", ":")
}
