package health

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"syncset.dev/syncset/api/v1alpha1"
)

// role is what a type of condition means.
type role struct {
	polarity polarity
	// partial says that it is about one aspect, so that it cannot make an object with a true summary worse than Degraded.
	partial bool
}

type polarity int

const (
	informational polarity = iota
	good                   // should be true
	failing                // true when it has failed
	ailing                 // true when it does not work fully
	passing                // true while something is under way
)

// summaries are the conditions that speak for the whole object.
var summaries = []string{"Ready", "Available", "Healthy", "Succeeded"}

// roles are tried in order, on a type without its domain.
var roles = []struct {
	types *regexp.Regexp
	role
}{
	{oneOf(`Ready|Available|Healthy|Succeeded|Synced|Reconciled|Accepted|Admitted|Programmed|ResolvedRefs|Established|Valid`), role{polarity: good}},
	{oneOf(`Stalled|Failed|Failure|Error|Errored|Invalid|InvalidSpec|Denied|Rejected|Terminal|Irreconcilable|Broken|TimedOut`), role{polarity: failing}},
	{oneOf(`Degraded|Failing|Unhealthy|Unavailable|Unreachable|Conflicted|PartiallyInvalid|ReplicaFailure`), role{polarity: ailing}},
	{oneOf(`Not(Ready|Available|Healthy|Synced|Reconciled|Accepted)`), role{polarity: ailing}},
	{oneOf(`No[nt]?[A-Z]\w*`), role{}}, // the last word of NotDegraded or NoError would mislead
	{oneOf(`Reconciling|Progressing|RollingOut|ScalingUp|ScalingDown|Remediating|\w*Updating|\w*Upgrading|Deleting|\w*Paused`), role{polarity: passing}},
	{oneOf(`\w*(NotReady|NotAvailable|Degraded|Failing|Unhealthy|Unavailable|Unreachable|Unschedulable|Disconnected|OutOfSync|` +
		`Missing|NotFound|Expired|Exceeded|Pressure)|PartiallyReady`), role{ailing, true}},
	{oneOf(`(Update|Upgrade|New\w+)s?Available`), role{}},
	{oneOf(`\w*(Ready|Available|Healthy|Succeeded|Success|Successful|Synced|Reconciled|Accepted|Established|Valid|Validated|` +
		`Installed|Deployed|Applied|Provisioned|Initialized|Resolved|Complete|Completed|Configured|Connected|Reachable)|` +
		`Bound|Created|Scheduled|Attached|Registered|Issued|Online|UpToDate|InSync`), role{good, true}},
	{oneOf(`\w+(Failed|Failure|Errors?|Invalid)|Invalid\w+|Failed\w+|ErrorOccurred`), role{failing, true}},
	{oneOf(`Pending|Creating|Provisioning|Initializing|Installing|Deploying|Processing|InProgress`), role{passing, true}},
}

func roleOf(conditionType string) role {
	name := conditionType[strings.LastIndexAny(conditionType, "/.")+1:]
	for _, r := range roles {
		if r.types.MatchString(name) {
			return r.role
		}
	}
	return role{}
}

// Controllers use False both for "not yet" and for "not at all". Only the reason tells which.
var (
	failureReason = regexp.MustCompile(`(?i)fail|error|invalid|denied|forbidden|rejected|exceeded`)
	waitingReason = regexp.MustCompile(`(?i)^$|progress|pending|wait|notready|notassigned|notreconciled|paused|creating|provisioning|` +
		`initiali[sz]ing|starting|installing|unpacking|deploying|issuing|reconciling|updating|upgrading|scaling|rolling`)
	// finishedReason is why Progressing stays true for good, as it does on a Deployment.
	finishedReason = regexp.MustCompile(`(Available|Completed?|Succeeded|Success|Successful|Finished|Done|Reconciled|Deployed|Running)$`)
	// denial turns a reason such as NoErrors or NotAvailable into its opposite.
	denial = regexp.MustCompile(`(^|[a-z])(No|Not|Without)[A-Z]|^Waiting`)
)

// phases are tried in order, on the words of a phase.
var phases = []struct {
	words  *regexp.Regexp
	health v1alpha1.Health
}{
	{anyWord(`fail|failed|failures?|errors?|errored|timed out|invalid|fatal|broken|crashed|crash loop|stalled|denied|rejected|aborted|unrecoverable`), v1alpha1.Failed},
	{anyWord(`degraded|unhealthy|unavailable|unreachable|failing|lost|down|offline|disconnected|expired|conflict|critical|warnings?|partial|partially|` +
		`red|yellow`), v1alpha1.Degraded},
	{anyWord(`no|not|never|cannot|unable|unknown|unready|pending|queued|a?waiting|\w+ing up|` +
		`progress|progressing|creating|provisioning|initiali[sz]ing|starting|restarting|` +
		`installing|deploying|applying|reconciling|processing|syncing|updating|upgrading|migrating|restoring|scaling|deleting|terminating`), v1alpha1.Progressing},
	{anyWord(`ready|running|healthy|available|active|ok|up|online|green|normal|stable|idle|succeeded|success|successful|complete|completed|` +
		`done|finished|bound|established|provisioned|created|deployed|installed|applied|synced|reconciled|initiali[sz]ed|accepted|valid|` +
		`connected|enabled|configured|started|serving|current|exists`), v1alpha1.Healthy},
}

// idioms would otherwise be read by their last word.
var idioms = strings.NewReplacer("scaling down", "scaling", "scaled down", "idle", "shutting down", "terminating",
	"no errors", "ok", "no error", "ok", "without errors", "ok")

// healthOfPhase is empty for a phase that has no known word.
func healthOfPhase(phase string) v1alpha1.Health {
	text := idioms.Replace(words(phase))
	for _, p := range phases {
		if p.words.MatchString(text) {
			return p.health
		}
	}
	return ""
}

// words turns CreateFailed and CREATE_FAILED into "create failed".
func words(s string) string {
	var spaced []rune
	for i, r := range []rune(s) {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(spaced[len(spaced)-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(string(spaced)), func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

func isSummary(c condition) bool { return slices.Contains(summaries, c.name) }

func oneOf(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

func anyWord(pattern string) *regexp.Regexp { return regexp.MustCompile(`\b(` + pattern + `)\b`) }
