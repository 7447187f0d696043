package kube

import (
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

var deployments = Resource{GroupVersionKind: schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}, Plural: "deployments"}

// canned gives every request one answer, and notes what was asked.
type canned struct {
	code  int
	body  string
	asked []string
}

func (c *canned) RoundTrip(r *http.Request) (*http.Response, error) {
	c.asked = append(c.asked, strings.Join([]string{r.Method, r.URL.String(), r.Header.Get("Accept"), r.Header.Get("Content-Type")}, " "))
	return &http.Response{StatusCode: c.code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

func (c *canned) endpoint(g Gomega) *Endpoint {
	e, err := NewEndpoint(&rest.Config{Host: "http://127.0.0.1/clusters/root:hub", Transport: c})
	g.Expect(err).NotTo(HaveOccurred())
	return e
}

func TestObjectsAsksAndAnswersAsTheDynamicClient(t *testing.T) {
	list := func(o dynamic.ResourceInterface) (any, error) {
		return o.List(t.Context(), metav1.ListOptions{LabelSelector: "a=b", Limit: 2, Continue: "x/y"})
	}
	patch := func(o dynamic.ResourceInterface) (any, error) {
		return o.Patch(t.Context(), "web:1", types.ApplyPatchType, []byte("{}"), metav1.PatchOptions{FieldManager: "us", Force: new(true), DryRun: []string{"All"}}, "status")
	}
	for name, tc := range map[string]struct {
		send func(dynamic.ResourceInterface) (any, error)
		code int
		body string
	}{
		"a list of a built-in kind":     {list, 200, `{"apiVersion": "apps/v1", "kind": "DeploymentList", "metadata": {"continue": "z"}, "items": [{"spec": {"replicas": 1}}]}`},
		"a list with a kind of its own": {list, 200, `{"apiVersion": "apps/v1", "kind": "Fleet", "items": [{"apiVersion": "apps/v1", "kind": "Deployment"}]}`},
		"numbers":                       {patch, 201, `{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"large": 9007199254740993, "part": 0.5, "none": null}}`},
		"a refusal":                     {patch, 409, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Conflict", "code": 409, "message": "no"}`},
		"a bare 404":                    {patch, 404, `404 page not found`},
	} {
		for _, namespace := range []string{"", "shop"} {
			t.Run(name+" in "+namespace, func(t *testing.T) {
				g, server := NewWithT(t), &canned{code: tc.code, body: tc.body}
				e := server.endpoint(g)
				want, wantErr := tc.send(dynamic.NewForConfigOrDie(e.Config).Resource(deployments.GroupVersion().WithResource("deployments")).Namespace(namespace))

				got, err := tc.send(e.Objects(deployments, namespace))

				g.Expect(got).To(Equal(want))
				g.Expect(server.asked).To(Equal([]string{server.asked[0], server.asked[0]}))
				g.Expect(apierrors.ReasonForError(err)).To(Equal(apierrors.ReasonForError(wantErr)))
				g.Expect(apierrors.IsUnexpectedServerError(err)).To(Equal(apierrors.IsUnexpectedServerError(wantErr)))
			})
		}
	}
}

func TestWhatIsNoListIsNotTakenForAnEmptyOne(t *testing.T) {
	for _, body := range []string{
		``, `{}`, `null`, `<html>`, `{"items": []}`, `{"kind": "Status"}`, `{"kind": "Status", "items": null}`, `{"kind": "DeploymentList", "items": []} {}`,
		`{"kind": "DeploymentList", "items": [{}`, `{"kind": "DeploymentList", "items": [1]}`, `{"kind": "DeploymentList", "items": {}}`, `{"kind": "DeploymentList", "items": [null]}`,
	} {
		g := NewWithT(t)
		e := (&canned{code: 200, body: body}).endpoint(g)
		_, err := e.Objects(deployments, "").List(t.Context(), metav1.ListOptions{})
		g.Expect(err).To(HaveOccurred(), body)
		_, err = e.Scan(t.Context(), deployments, "", metav1.ListOptions{}, func(*unstructured.Unstructured) {})
		g.Expect(err).To(HaveOccurred(), body)
	}
}

func TestAListThatIsCutAnywhereIsAnError(t *testing.T) {
	const whole = `{"kind": "DeploymentList", "items": [{"spec": {}}, {"spec": {"replicas": 12}}], "metadata": {"continue": "z"}}`
	for end := range len(whole) {
		_, err := readList(strings.NewReader(whole[:end]), func(*unstructured.Unstructured) {})
		NewWithT(t).Expect(err).To(HaveOccurred(), whole[:end])
	}
}

func TestAnItemIsHandedOverBeforeTheNextIsRead(t *testing.T) {
	g := NewWithT(t)
	rest, read := strings.NewReader(`, {"size": 2}], "kind": "WidgetList", "metadata": {"resourceVersion": "7"}}`), map[any]bool{}

	list, err := readList(io.MultiReader(strings.NewReader(`{"items": [{"size": 1}`), rest), func(item *unstructured.Unstructured) {
		read[item.Object["size"]] = rest.Len() == 0
	})

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(read).To(Equal(map[any]bool{int64(1): false, int64(2): true}))
	g.Expect(list.GetResourceVersion()).To(Equal("7"))
}

func TestAWatchEndsWithItsCause(t *testing.T) {
	const added = `{"type": "ADDED", "object": {"kind": "Deployment", "metadata": {"generation": 2}}}` + "\n"
	for end, cause := range map[string]OmegaMatcher{
		``:                    MatchError(io.EOF),
		`{"type": "MODIFIED"`: MatchError(io.EOF),
		`{"type": "DELETED"}`: MatchError(errNoObject),
		`<html>`:              MatchError(ContainSubstring("invalid character")),
		`{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "reason": "Expired", "code": 410}}`: Satisfy(apierrors.IsResourceExpired),
	} {
		g := NewWithT(t)
		events, err := (&canned{code: 200, body: added + end}).endpoint(g).Watch(t.Context(), deployments, "", metav1.ListOptions{})
		g.Expect(err).NotTo(HaveOccurred())

		event, obj, err := events.Next()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(event).To(Equal(watch.Added))
		g.Expect(obj.GetGeneration()).To(BeEquivalentTo(2))
		_, _, err = events.Next()
		g.Expect(err).To(cause, end)
		g.Expect(events.Close()).To(Succeed())
	}
}
