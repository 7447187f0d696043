package kube

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
)

// Describe words a failed request so that it reads the same at each try, since it ends up in statuses.
func Describe(err error) string {
	var network *net.OpError
	var request *url.Error
	var lookup *net.DNSError
	var certificate x509.CertificateInvalidError
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.As(err, &lookup) && lookup.IsNotFound:
		return "lookup " + lookup.Name + ": no such host"
	case lookup != nil:
		return "lookup " + lookup.Name + ": the name server does not answer"
	case errors.As(err, &certificate) && certificate.Reason == x509.Expired:
		return "the server's certificate has expired or is not valid yet"
	case errors.As(err, &network):
		return network.Err.Error()
	case errors.As(err, &request):
		return request.Err.Error()
	default:
		return err.Error()
	}
}
