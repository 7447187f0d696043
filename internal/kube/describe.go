package kube

import (
	"context"
	"errors"
	"net"
	"net/url"
)

// Describe words a failed request so that it reads the same at each try, since it ends up in statuses.
func Describe(err error) string {
	var network *net.OpError
	var request *url.Error
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.As(err, &network):
		return network.Err.Error()
	case errors.As(err, &request):
		return request.Err.Error()
	default:
		return err.Error()
	}
}
