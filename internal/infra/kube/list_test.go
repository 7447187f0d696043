package kube_test

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
)

var secrets = kube.Resource{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"), Plural: "secrets", Namespaced: true}

const (
	aSecret = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a","generation":3},"n":[1.5,9007199254740993]}`
	aList   = `{"kind":"SecretList","apiVersion":"v1","metadata":{"resourceVersion":"7","continue":"c"},"items":[` + aSecret + `,{"metadata":{"name":"b"}}]}`
	anEvent = `{"type":"ADDED","object":` + aSecret + "}\n"
	expired = `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}`
)

// answer is a response whose body may end in err. Without a code, there is only err.
type answer struct {
	code int
	body string
	err  error
}

// script gives its answers in turn, and stays with the last.
type script struct {
	answers []answer
	asked   []string
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	a := s.answers[min(len(s.asked), len(s.answers)-1)]
	s.asked = append(s.asked, r.URL.String())
	if a.code == 0 {
		return nil, a.err
	}
	var body io.Reader = strings.NewReader(a.body)
	if a.err != nil {
		body = io.MultiReader(body, iotest.ErrReader(a.err))
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if a.code == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	return &http.Response{StatusCode: a.code, Header: header, Body: io.NopCloser(body), Request: r}, nil
}

func (s *script) config() *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1/clusters/root", Transport: s}
}

func (s *script) ours(g Gomega) *kube.Endpoint {
	e, err := kube.NewEndpoint(s.config())
	g.Expect(err).NotTo(HaveOccurred())
	return e
}

func (s *script) stock() dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(s.config()).Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace("app")
}

func TestAnswersAreReadAsClientGoReadsThem(t *testing.T) {
	for name, first := range map[string]answer{
		"an expired token":   {code: 410, body: expired},
		"a missing object":   {code: 404, body: `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","code":404,"details":{"kind":"secrets","name":"a"}}`},
		"a bare status":      {code: 403, body: `{"kind":"Status","status":"Failure","reason":"Forbidden","code":403}`},
		"a proxy's page":     {code: 404, body: "not found"},
		"throttling":         {code: 429},
		"a lost connection":  {err: io.EOF},
		"a failure to reach": {err: errors.New("refused")},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, ctx, options := NewWithT(t), t.Context(), metav1.ListOptions{Limit: 2, LabelSelector: "a=b"}
				then := func(body string) *script { return &script{answers: []answer{first, {code: 200, body: body}}} }
				same := func(got, want any) { g.Expect([]any{got}).To(Equal([]any{want})) }

				want, wantErr := then(aSecret).stock().Get(ctx, "a", metav1.GetOptions{})
				got, err := then(aSecret).ours(g).Objects(secrets, "app").Get(ctx, "a", metav1.GetOptions{})
				same(got, want)
				same(err, wantErr)

				stock, ours := then(aList), then(aList)
				list, wantErr := stock.stock().List(ctx, options)
				var items []unstructured.Unstructured
				page, err := ours.ours(g).ListEach(ctx, secrets, "app", options, func(obj *unstructured.Unstructured) { items = append(items, *obj) })
				same(err, wantErr)
				same(ours.asked, stock.asked)
				if err == nil {
					same(items, list.Items)
					same(page, metav1.ListMeta{ResourceVersion: "7", Continue: "c"})
				}
			})
		})
	}
}

func TestOnlyAWholeListPasses(t *testing.T) {
	g := NewWithT(t)
	list := func(body string, end error) error {
		s := &script{answers: []answer{{200, body, end}}}
		_, err := s.ours(g).ListEach(t.Context(), secrets, "", metav1.ListOptions{}, func(*unstructured.Unstructured) {})
		return err
	}
	cut := errors.New("cut")
	for n := range len(aList) {
		g.Expect(list(aList[:n], nil)).NotTo(Succeed(), aList[:n])
		g.Expect(list(aList[:n], cut)).To(MatchError(cut), aList[:n])
	}
	for _, body := range []string{`{}`, `null`, `[]`, `<html>`, expired, aList + aList, `{"kind":"SecretList","items":[1]}`, `{"kind":"SecretList","items":{}}`} {
		g.Expect(list(body, nil)).NotTo(Succeed(), body)
	}
	g.Expect(list(aList, cut)).To(MatchError(cut))
	g.Expect(list(aList+"\n", nil)).To(Succeed())
	g.Expect(list(`{"kind":"SecretList","items":null}`, nil)).To(Succeed())
}

func TestAnItemIsVisitedBeforeTheRestIsRead(t *testing.T) {
	g, visited := NewWithT(t), 0
	s := &script{answers: []answer{{200, aList[:strings.Index(aList, aSecret)+len(aSecret)], errors.New("cut")}}}
	_, err := s.ours(g).ListEach(t.Context(), secrets, "", metav1.ListOptions{}, func(*unstructured.Unstructured) { visited++ })
	g.Expect(err).To(HaveOccurred())
	g.Expect(visited).To(Equal(1))
}

func TestEventsAreReadAsClientGoReadsThem(t *testing.T) {
	g := NewWithT(t)
	read := func(objects dynamic.ResourceInterface) (events []watch.Event) {
		stream, err := objects.Watch(t.Context(), metav1.ListOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		for event := range stream.ResultChan() {
			events = append(events, event)
		}
		return events
	}
	large := strings.Replace(anEvent, `"a"`, `"`+strings.Repeat("a", 20000)+`"`, 1)
	for _, rest := range []string{"", large + anEvent, anEvent[:40], `{"type":"ERROR","object":` + expired + `}`, `{"type":"ODD","object":{}}`, `{"type":"ADDED","object":{}}`, expired} {
		for _, end := range []error{nil, io.ErrUnexpectedEOF, errors.New("connection reset by peer"), errors.New("http2: client connection lost")} {
			answers := []answer{{200, anEvent + rest, end}}
			got, want := read((&script{answers: answers}).ours(g).Objects(secrets, "app")), read((&script{answers: answers}).stock())
			g.Expect(want).NotTo(BeEmpty())
			g.Expect(reflect.DeepEqual(got, want)).To(BeTrue(), "%.80s, then %v: got %.200v, want %.200v", rest, end, got, want)
		}
	}
}
