package window_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/window"
)

func spec(schedule string, duration time.Duration, zone string) v1alpha1.Window {
	return v1alpha1.Window{Schedule: schedule, Duration: metav1.Duration{Duration: duration}, TimeZone: zone}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func at(text string) time.Time { return must(time.Parse(time.RFC3339, text)) }

func TestAWindowFollowsItsWallClock(t *testing.T) {
	nightly, brief := spec("0 2 * * *", 3*time.Hour, "Europe/Berlin"), spec("30 2 * * *", 10*time.Minute, "Europe/Berlin")
	for name, tc := range map[string]struct {
		window     v1alpha1.Window
		now, until string
		open       bool
	}{
		"just before it":              {nightly, "2026-01-05T01:59:59+01:00", "2026-01-05T02:00:00+01:00", false},
		"at its start":                {nightly, "2026-01-05T02:00:00+01:00", "2026-01-05T05:00:00+01:00", true},
		"at its end":                  {nightly, "2026-01-05T05:00:00+01:00", "2026-01-06T02:00:00+01:00", false},
		"in summer":                   {nightly, "2026-07-01T12:00:00Z", "2026-07-02T02:00:00+02:00", false},
		"before clocks go forward":    {nightly, "2026-03-29T01:59:00+01:00", "2026-03-29T03:00:00+02:00", false},
		"after they went forward":     {nightly, "2026-03-29T05:59:00+02:00", "2026-03-29T06:00:00+02:00", true},
		"within the skipped hour":     {brief, "2026-03-29T01:00:00+01:00", "2026-03-29T03:00:00+02:00", false},
		"the first of two 02:30":      {brief, "2026-10-25T02:30:00+02:00", "2026-10-25T02:40:00+02:00", true},
		"between the two":             {brief, "2026-10-25T02:10:00+01:00", "2026-10-26T02:30:00+01:00", false},
		"the second of the two":       {brief, "2026-10-25T02:30:00+01:00", "2026-10-26T02:30:00+01:00", false},
		"while clocks go back":        {nightly, "2026-10-25T03:30:00+01:00", "2026-10-25T04:00:00+01:00", true},
		"a midnight that is skipped":  {spec("@daily", time.Hour, "America/Santiago"), "2026-09-05T12:00:00-04:00", "2026-09-06T01:00:00-03:00", false},
		"a day that is skipped":       {spec("0 9 30 12 *", time.Hour, "Pacific/Apia"), "2011-12-29T12:00:00-10:00", "2011-12-31T00:00:00+14:00", false},
		"over a weekend, in UTC":      {spec(" 0 2 * * 1-4 ", time.Hour, ""), "2026-01-08T03:00:00Z", "2026-01-12T02:00:00Z", false},
		"a century without leap year": {spec("0 0 29 2 *", time.Hour, ""), "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z", false},
	} {
		t.Run(name, func(t *testing.T) {
			open, until := must(window.Compile("windows", []v1alpha1.Window{tc.window})).At(at(tc.now))
			if open != tc.open || !until.Equal(at(tc.until)) {
				t.Errorf("open is %v until %v", open, until)
			}
		})
	}
}

func TestWithoutWindowsATargetIsAlwaysOpen(t *testing.T) {
	if open, until := must(window.Compile("windows", nil)).At(at("2026-01-05T12:00:00Z")); !open || !until.IsZero() {
		t.Errorf("open is %v until %v", open, until)
	}
}

func TestAnInvalidWindowNamesItsField(t *testing.T) {
	for want, specs := range map[string][]v1alpha1.Window{
		"schedule: it names a time zone":     {spec("TZ=UTC 0 2 * * *", 1, ""), spec("CRON_TZ=UTC 0 2 * * *", 1, ""), spec("TZ=UTC", 1, "")},
		"schedule: @every":                   {spec("@every 1h", 1, "")},
		`schedule: "0 0 30 2 *" never comes`: {spec("0 0 30 2 *", 1, "")},
		`schedule: ", 0 * * *" never comes`:  {spec(", 0 * * *", 1, "")},
		"schedule: ":                         {spec("", 1, ""), spec("0 24 * * *", 1, ""), spec("0 0 2 * * *", 1, ""), spec("@reboot", 1, "")},
		"duration: ":                         {spec("@daily", 0, ""), spec("@daily", -1, "")},
		"timeZone: ":                         {spec("@daily", 1, "Local"), spec("@daily", 1, "Europe/Atlantis"), spec("@daily", 1, "Europe")},
	} {
		for _, bad := range specs {
			_, err := window.Compile("spec.windows", []v1alpha1.Window{spec("@daily", 1, "UTC"), bad})
			if err == nil || !strings.HasPrefix(err.Error(), "spec.windows[1]."+want) {
				t.Errorf("%+v: got %v, want %s", bad, err, want)
			}
		}
	}
}

// daily is a window that a test can evaluate without cron.
type daily struct {
	minutes, hours, weekdays []int
	duration                 time.Duration
	zone                     *time.Location
}

func (d daily) spec() v1alpha1.Window {
	list := func(numbers []int) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
	}
	return spec(fmt.Sprintf("%s %s * * %s", list(d.minutes), list(d.hours), list(d.weekdays)), d.duration, d.zone.String())
}

// openings walks the minutes, and opens whenever the wall clock reaches a scheduled reading for the first time.
func (d daily) openings(from, to time.Time) (all []time.Time) {
	reading := func(t time.Time) time.Time {
		t = t.In(d.zone)
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	for t, reached := from, reading(from); t.Before(to); t = t.Add(time.Minute) {
		for shown := reading(t); reached.Before(shown); {
			reached = reached.Add(time.Minute)
			if slices.Contains(d.minutes, reached.Minute()) && slices.Contains(d.hours, reached.Hour()) && slices.Contains(d.weekdays, int(reached.Weekday())) {
				all = append(all, t)
			}
		}
	}
	return all
}

func TestWindowsAgreeWithAWalkOverTheMinutes(t *testing.T) {
	const day = 24 * time.Hour
	zones := []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll"}
	rapid.Check(t, func(t *rapid.T) {
		zone := must(time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone")))
		season := time.Date(rapid.IntRange(2024, 2044).Draw(t, "year"), rapid.SampledFrom([]time.Month{2, 7}).Draw(t, "month"), 1, 0, 0, 0, 0, zone)
		_, change := season.ZoneBounds()
		horizon := change.Add(2 * day)
		some := func(label string, values ...int) []int {
			return rapid.SliceOfN(rapid.SampledFrom(values), 1, 5).Draw(t, label)
		}
		var specs []v1alpha1.Window
		spans := [][2]time.Time{{horizon, horizon}}
		for range rapid.IntRange(1, 2).Draw(t, "windows") {
			d := daily{
				minutes: some("minutes", 0, 15, 30, 45, 59), hours: some("hours", 2, 1, 3, 0, 23, 12), weekdays: some("weekdays", 0, 6, 1, 3),
				duration: time.Duration(rapid.IntRange(1, 600).Draw(t, "duration")) * time.Minute, zone: zone,
			}
			specs = append(specs, d.spec())
			for _, opens := range d.openings(change.Add(-day), horizon) {
				spans = append(spans, [2]time.Time{opens, opens.Add(d.duration)})
			}
		}
		slices.SortFunc(spans, func(a, b [2]time.Time) int { return a[0].Compare(b[0]) })
		isOpen := func(now time.Time) bool {
			return slices.ContainsFunc(spans, func(s [2]time.Time) bool { return !now.Before(s[0]) && now.Before(s[1]) })
		}

		windows := must(window.Compile("windows", specs))
		for now := change.Add(-5 * time.Hour); now.Before(change.Add(6 * time.Hour)); now = now.Add(450 * time.Second) {
			next := spans[slices.IndexFunc(spans, func(s [2]time.Time) bool { return s[0].After(now) })][0]
			switch open, until := windows.At(now); {
			case open != isOpen(now), !open && (until.Before(next) || until.After(next) && !next.Equal(horizon)), open && (!until.After(now) || !isOpen(until.Add(-time.Second))):
				t.Fatalf("%v at %v: open is %v until %v; the next opening is %v", specs, now, open, until, next)
			}
		}
	})
}
