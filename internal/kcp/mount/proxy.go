package mount

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/transport"
)

// path is where the proxy serves a Mount. kcp tells a backend nothing else of which mount it means.
func (k key) path() string { return "/mounts/" + k.workspace + "/" + k.name }

var mountPath = regexp.MustCompile(`^/mounts/([a-z0-9][-a-z0-9]*)/([^/]+)(/(?s:.*))?$`)

// splitPath takes a decoded path, which is also what the cluster gets, so the two cannot read it differently.
func splitPath(path string) (k key, rest string, err error) {
	if slices.ContainsFunc(strings.Split(path, "/"), func(segment string) bool { return segment == "." || segment == ".." }) {
		return k, "", apierrors.NewBadRequest("a path may have no . or .. in it")
	}
	parts := mountPath.FindStringSubmatch(path)
	if parts == nil {
		return k, "", failure(http.StatusNotFound, "only the URL in a Mount's status is served here")
	}
	return key{parts[1], parts[2]}, cmp.Or(parts[3], "/"), nil
}

// prefix starts each name on the cluster. No workspace has a # in its name, so none can pose as another.
func prefix(grantee string) string { return "kcp:" + grantee + "#" }

var prefixed = regexp.MustCompile(`^kcp:[-a-z0-9:]+#`)

func impersonate(caller user.Info, grantee string) transport.ImpersonationConfig {
	as := transport.ImpersonationConfig{UserName: prefix(grantee) + caller.GetName()}
	for _, group := range caller.GetGroups() {
		as.Groups = append(as.Groups, prefix(grantee)+group)
	}
	return as
}

// ServeHTTP trusts nothing of what kcp forwards, which includes anonymous requests and forged headers.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if err := p.serve(w, req); err != nil {
		if req.ContentLength != 0 { // the server would wait for the rest of the body for ever
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(drainTimeout))
		}
		refuse(w, err)
	}
}

func (p *Proxy) serve(w http.ResponseWriter, req *http.Request) error {
	k, rest, err := splitPath(req.URL.Path)
	if err != nil {
		return err
	}
	if err := p.Ready(req); err != nil {
		return apierrors.NewServiceUnavailable(err.Error())
	}
	route, exists := p.router.routes.Get(k)
	// By the grant's own name, a token goes where kcp routes that name, whatever a workspace calls itself.
	caller, err := p.guard.authenticate(req, cmp.Or(route.grantee, k.workspace))
	if err != nil {
		return err
	}
	if !exists {
		return apierrors.NewNotFound(mountResource, k.name)
	}
	if route.consumer != nil {
		if err := p.guard.authorize(req.Context(), caller, k, route.consumer); err != nil {
			return err
		}
	}
	if route.cluster == nil {
		return failure(route.code, fmt.Sprintf("Mount %s is not Ready: %s", k.name, route.message))
	}
	if route.tunnelled() && !p.router.agents.Serves(route.agent) { // client-go tries again, and kcp then dials anew
		w.Header().Set("Retry-After", "1")
		w.Header().Set("Connection", "close")
		return apierrors.NewServiceUnavailable("the cluster's agent is connected to another replica of the proxy")
	}
	route.cluster.forward(w, req, rest, impersonate(caller, route.grantee))
	return nil
}

func failure(code int32, message string) error {
	err := apierrors.NewGenericServerResponse(int(code), "", mountResource, "", "", 0, false)
	err.ErrStatus.Message, err.ErrStatus.Details = message, nil
	return err
}

// refuse answers with a Kubernetes Status.
func refuse(w http.ResponseWriter, err error) {
	known := apierrors.NewInternalError(err)
	errors.As(err, &known)
	status := known.ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // the caller has gone
}
