package lab

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// Request is one call that reached a Gate.
type Request struct {
	// Verb is Kubernetes' verb: get, list, watch, create, update, patch, delete or deletecollection.
	Verb string
	// Path is the URL's path, without a workspace's /clusters/<path>.
	Path string
	// Group, Resource, Subresource, Namespace and Name are empty where they do not apply.
	Group, Resource, Subresource, Namespace, Name string
	// DryRun is true for a write that is not stored.
	DryRun bool
}

func (r Request) String() string {
	if r.DryRun {
		return r.Verb + " " + r.Path + " (dry run)"
	}
	return r.Verb + " " + r.Path
}

// Filter chooses requests.
type Filter func(Request) bool

// Writes chooses the requests that change something, and their dry runs, apart from the Election.
func Writes(r Request) bool {
	return !slices.Contains([]string{"get", "head", "list", "watch"}, r.Verb) && !Election(r)
}

// Stored leaves out dry runs.
func Stored(r Request) bool { return !r.DryRun }

// Election chooses the requests for the Lease of a hub's leader, which go on whether or not there is
// work. A create does not say its name, so that of a coordinator's Lease counts too.
func Election(r Request) bool {
	return r.Resource == "leases" && r.Namespace == leaseNamespace && (r.Name == leaseName || r.Verb == "create")
}

// Watches chooses the requests that open a watch.
func Watches(r Request) bool { return r.Verb == "watch" }

// Probes chooses the requests with which a controller asks a cluster or a workspace who it is.
func Probes(r Request) bool {
	return r.Verb == "get" && slices.Contains([]string{"/version", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default"}, r.Path)
}

// Verb chooses the requests that have one of the verbs.
func Verb(verbs ...string) Filter {
	return func(r Request) bool { return slices.Contains(verbs, r.Verb) }
}

// Resource chooses the requests for a resource, such as configmaps.
func Resource(resource string) Filter {
	return func(r Request) bool { return r.Resource == resource }
}

// Named chooses the requests for objects of one name.
func Named(name string) Filter {
	return func(r Request) bool { return r.Name == name }
}

// In chooses the requests for objects in one namespace, and for that namespace.
func In(namespace string) Filter {
	return func(r Request) bool { return r.Namespace == namespace }
}

// Except chooses the requests that f does not.
func Except(f Filter) Filter {
	return func(r Request) bool { return !f(r) }
}

func (r Request) passes(filters []Filter) bool {
	return !slices.ContainsFunc(filters, func(f Filter) bool { return !f(r) })
}

var (
	workspacePrefix = regexp.MustCompile(`^(/services/apiexport/[^/]+/[^/]+)?/clusters/[^/]+`)
	requestParser   = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
)

func parseRequest(req *http.Request) Request {
	u := *req.URL
	u.Path = workspacePrefix.ReplaceAllString(u.Path, "")
	// On an error the parser still returns the verb and the path, and the server will do the refusing.
	info, _ := requestParser.NewRequestInfo(&http.Request{Method: req.Method, URL: &u})
	var options metav1.DeleteOptions
	if req.Method == http.MethodDelete && req.Body != nil { // its options are in the body
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		_ = json.Unmarshal(body, &options)
	}
	return Request{
		Verb: info.Verb, Path: u.Path, DryRun: u.Query().Has("dryRun") || len(options.DryRun) > 0,
		Group: info.APIGroup, Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name,
	}
}
