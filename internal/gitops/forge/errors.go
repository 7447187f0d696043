package forge

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
)

// ReasonRefused says that the forge does not take a request's content. The other reasons are those of package git.
const ReasonRefused = "Refused"

// Down reports whether, after this error, no other request to the same forge is worth trying now.
func Down(err error) bool {
	return is(err, git.ReasonRemoteUnreachable, git.ReasonUntrustedHost, git.ReasonRateLimited)
}

func is(err error, reasons ...string) bool {
	p, ok := errors.AsType[problem.Problem](err)
	return ok && slices.Contains(reasons, p.Reason)
}

// refusal is an answer other than success.
type refusal struct {
	problem.Problem
	status int
	words  string
}

func (r *refusal) Unwrap() error { return r.Problem }

func answered(err error, statuses ...int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(statuses, r.status)
}

func cannotAsk(reviewer, why string) error {
	return problem.New(ReasonRefused, "%q cannot be asked for a review%s", reviewer, aside(why)).
		WithHint("correct forge.reviewers, or give that reviewer access to the repository")
}

func aside(words string) string {
	if words == "" {
		return ""
	}
	return " (" + words + ")"
}

func (t *transport) problem(reason, cause, hint string) problem.Problem {
	return problem.Problem{Reason: reason, Message: t.api.URL + ": " + cause, Hint: hint}
}

func (t *transport) notAnAPI() problem.Problem {
	return t.problem(git.ReasonRemoteFailed, "the server does not answer as the forge's API does", "check forge.provider, and set forge.apiURL")
}

// rateLimited quotes nothing, since the forges' words for it have times and request numbers.
func (t *transport) rateLimited() problem.Problem {
	return t.problem(git.ReasonRateLimited, "the forge limits the rate of requests", "wait, raise git.interval, or use a token that nothing else uses")
}

// classify words an answer whose status is 400 or more.
func (t *transport) classify(request *http.Request, status int, body []byte, paused bool) *refusal {
	r := &refusal{status: status, words: t.quote(request, body)}
	says := aside(r.words)
	exchange := isTokenExchange(request)
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && (paused || strings.Contains(strings.ToLower(r.words), "rate limit")):
		r.Problem = t.rateLimited()
	case status == http.StatusBadGateway, status == http.StatusServiceUnavailable, status == http.StatusGatewayTimeout, status == http.StatusRequestTimeout:
		r.Problem = t.problem(git.ReasonRemoteUnreachable, fmt.Sprintf("the forge is unavailable, with status %d%s", status, says), "check that it is up")
	case status >= http.StatusInternalServerError:
		r.Problem = t.problem(git.ReasonRemoteFailed, fmt.Sprintf("the forge fails with status %d%s", status, says), "check its log")
	case exchange:
		r.Problem = t.problem(git.ReasonAuthenticationFailed, "the App gets no token"+says,
			fmt.Sprintf("check %s, %s and %s in the Secret, and the controller's clock", keyAppID, keyInstallationID, keyPrivateKey))
	case status == http.StatusUnauthorized:
		r.Problem = t.problem(git.ReasonAuthenticationFailed, "the forge does not accept the token"+says, "put a valid API token in the key token of the Secret")
	case status == http.StatusForbidden:
		r.Problem = t.problem(git.ReasonAuthenticationFailed, "access is denied"+says, "give the token the right to write pull requests, issues and commit statuses")
	case status == http.StatusNotFound:
		r.Problem = t.problem(git.ReasonRepositoryNotFound, t.repository+", or what is asked of it, is not found"+says, "check the URL, forge.apiURL, and that the token may see the repository")
	default:
		r.Problem = t.problem(ReasonRefused, fmt.Sprintf("the forge refuses the request with status %d%s", status, says), "check the settings of forge, and the repository's rules")
	}
	return r
}

func isTokenExchange(request *http.Request) bool {
	return request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/access_tokens")
}

// fleeting is GitHub's tokens, times, and the names of requests.
var fleeting = regexp.MustCompile(`\bgh[a-z]_[\w.-]+|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?|(?i:(request|correlation)[ _-]?id)\W+[\w:-]+`)

// quote takes words only from JSON. Other pages tend to differ at each try.
func (t *transport) quote(request *http.Request, body []byte) string {
	var answer map[string]any
	if json.Unmarshal(body, &answer) != nil {
		return ""
	}
	words := strings.Join(sentences([]any{answer["message"], answer["errors"], answer["error"], answer["error_description"]}), ": ")
	// An App's credentials are not in the Secret.
	if _, credential, _ := strings.Cut(request.Header.Get("Authorization"), " "); credential != "" {
		words = strings.ReplaceAll(words, credential, "***")
	}
	return t.api.Quote(fleeting.ReplaceAllString(words, "…"))
}

// sentences flattens the strings, lists and maps of fields in which the forges give their reasons.
func sentences(value any) (all []string) {
	switch value := value.(type) {
	case string:
		if value != "" {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			all = append(all, sentences(item)...)
		}
	case map[string]any:
		if message := sentences(value["message"]); len(message) > 0 {
			return message
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if words := sentences(value[key]); len(words) > 0 {
				all = append(all, key+" "+strings.Join(words, ", "))
			}
		}
	}
	return all
}
