package mount

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authentication/request/x509"
	tokencache "k8s.io/apiserver/pkg/authentication/token/cache"
	"k8s.io/apiserver/pkg/authentication/user"
	authenticationv1client "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/provider"
)

const (
	// trusted is how long a token, and the right to use a Mount, count without being checked again.
	trusted = 10 * time.Second
	// doubted is how long a refusal does.
	doubted       = time.Second
	reviewTimeout = 10 * time.Second

	tokenProtocol = "base64url.bearer.authorization.k8s.io."
)

var (
	mountResource = schema.GroupResource{Group: mountKind.Group, Resource: "mounts"}
	accessReviews = schema.GroupResource{Group: authorizationv1.GroupName, Resource: "subjectaccessreviews"}

	// homeKeys hold the workspace of a ServiceAccount, in older and newer kcp.
	homeKeys = []string{"authentication.kubernetes.io/cluster-name", "authentication.kcp.io/cluster-name"}

	errAnonymous = apierrors.NewUnauthorized("a mount needs a bearer token that its workspace accepts, or kcp-front-proxy's word")
)

// guard decides who a caller is, and whether they may use a Mount.
type guard struct {
	kcp     rest.Interface
	tokens  authenticator.Request
	headers authenticator.Request
	answers *cache.Expiring
}

func newGuard(cfg *rest.Config, o Options) (*guard, error) {
	cfg = rest.AnonymousClientConfig(cfg)
	cfg.Host, cfg.ContentType = provider.Server(cfg), "application/json"
	client, err := authenticationv1client.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	g := &guard{kcp: client.RESTClient(), answers: cache.NewExpiring()}
	g.tokens = bearertoken.New(tokencache.New(authenticator.TokenFunc(g.reviewToken), false, trusted, doubted))
	if o.FrontProxyCA == "" {
		return g, nil
	}
	verify, err := x509.NewStaticVerifierFromFile(o.FrontProxyCA)
	if err != nil {
		return nil, fmt.Errorf("--mount-front-proxy-ca: %w", err)
	}
	one := func(header string) headerrequest.StaticStringSlice { return []string{header} }
	g.headers = headerrequest.NewDynamicVerifyOptionsSecure(verify, headerrequest.StaticStringSlice(o.FrontProxyNames),
		one("X-Remote-User"), one("X-Remote-Uid"), one("X-Remote-Group"), one("X-Remote-Extra-"))
	return g, nil
}

// reviewToken asks the workspace that is the audience who the token is. That takes no rights of ours.
func (g *guard) reviewToken(ctx context.Context, token string) (*authenticator.Response, bool, error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	workspace, _ := authenticator.AudiencesFrom(ctx)
	var review authenticationv1.SelfSubjectReview
	err := g.kcp.Post().AbsPath("/clusters", workspace[0], "apis/authentication.k8s.io/v1/selfsubjectreviews").
		SetHeader("Authorization", "Bearer "+token).Body(&review).Do(ctx).Into(&review)
	switch {
	case apierrors.IsUnauthorized(err):
		return nil, false, nil
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		return nil, false, failure(http.StatusForbidden, "you have no access to the mount's workspace")
	case err != nil:
		return nil, false, apierrors.NewServiceUnavailable("kcp cannot check the token: " + kube.Describe(err))
	}
	info := review.Status.UserInfo
	caller := &user.DefaultInfo{Name: info.Username, UID: info.UID, Groups: info.Groups, Extra: map[string][]string{}}
	for name, values := range info.Extra {
		caller.Extra[name] = values
	}
	return &authenticator.Response{User: caller}, true, nil
}

// authenticate checks a token in a workspace, given by its path or id. It takes the credentials out of the request.
func (g *guard) authenticate(req *http.Request, workspace string) (user.Info, error) {
	// kcp-front-proxy drops a token that it has verified, so headers beside one are the caller's own.
	by := g.tokens
	if g.headers != nil && req.Header.Get("Authorization") == "" {
		by = g.headers
	}
	response, ok, err := by.AuthenticateRequest(req.WithContext(authenticator.WithAudiences(req.Context(), []string{workspace})))
	if apierrors.IsForbidden(err) || apierrors.IsServiceUnavailable(err) {
		return nil, err
	}
	if !ok || slices.Contains([]string{"", user.Anonymous}, response.User.GetName()) {
		return nil, errAnonymous
	}
	for name := range req.Header {
		if strings.HasPrefix(name, "X-Remote-") || strings.HasPrefix(name, "Impersonate-") {
			return nil, failure(http.StatusForbidden, "a mount takes no header "+name+"; the cluster sees you as you are")
		}
	}
	if strings.Contains(strings.Join(req.Header.Values("Sec-WebSocket-Protocol"), ","), tokenProtocol) {
		return nil, failure(http.StatusForbidden, "a token among the WebSocket protocols would reach the cluster; send it only as Authorization")
	}
	return response.User, nil
}

// authorize asks the Mount's workspace whether the caller has the verb use on it.
func (g *guard) authorize(ctx context.Context, caller user.Info, k key, consumer *kube.Endpoint) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: caller.GetName(), UID: caller.GetUID(), Groups: caller.GetGroups(), Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "use", Group: mountResource.Group, Resource: mountResource.Resource, Name: k.name},
	}}
	for name, values := range caller.GetExtra() {
		if slices.Contains(homeKeys, name) && !slices.Equal(values, []string{k.workspace}) {
			// On the cluster it would have the name of the workspace's own ServiceAccount.
			return failure(http.StatusForbidden, "a ServiceAccount can use only the mounts of its own workspace")
		}
		review.Spec.Extra[name] = values
	}
	spec, err := json.Marshal(review.Spec)
	if err != nil {
		return err
	}
	question := k.workspace + string(spec)
	allowed, known := g.answers.Get(question)
	if !known {
		ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
		defer cancel()
		if err := consumer.Client.Create(ctx, review); err != nil {
			return apierrors.NewServiceUnavailable("kcp cannot check your access: " + kube.Describe(err))
		}
		allowed = review.Status.Allowed
		g.answers.Set(question, allowed, map[bool]time.Duration{true: trusted, false: doubted}[review.Status.Allowed])
	}
	if allowed != true {
		return failure(http.StatusForbidden, fmt.Sprintf("user %q lacks the verb use on %s %q in the parent workspace", caller.GetName(), mountResource, k.name))
	}
	return nil
}
