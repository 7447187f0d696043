// Package window says when a target takes changes. It is pure.
package window

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zones

	"github.com/robfig/cron/v3"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
)

// Windows are those of one target. With none, it is always open.
type Windows []window

type window struct {
	schedule cron.Schedule
	duration time.Duration
	zone     *time.Location
}

// Compile fails with the first field below path that cannot be used.
func Compile(path string, specs []v1alpha1.Window) (Windows, error) {
	var all Windows
	for i, spec := range specs {
		w, err := compile(spec)
		if err != nil {
			return nil, fmt.Errorf("%s[%d].%w", path, i, err)
		}
		all = append(all, w)
	}
	return all, nil
}

func compile(spec v1alpha1.Window) (w window, err error) {
	if w.schedule, err = parse(strings.TrimSpace(spec.Schedule)); err != nil {
		return w, fmt.Errorf("schedule: %w", err)
	}
	if w.duration = spec.Duration.Duration; w.duration <= 0 {
		return w, problem.New("", "duration: it is not positive").WithHint("write one such as 3h")
	}
	if w.zone, err = time.LoadLocation(spec.TimeZone); err != nil || w.zone == time.Local { // that would depend on where the controller runs
		return w, problem.New("", "timeZone: %q is not in the time zone database", spec.TimeZone).WithHint("name a zone such as Europe/Berlin")
	}
	return w, nil
}

func parse(text string) (cron.Schedule, error) {
	const example = `write minute, hour, day of the month, month and day of the week, as in "0 2 * * 1-4"`
	if strings.Contains(text, "TZ=") {
		return nil, problem.New("", "it names a time zone").WithHint("put that into timeZone")
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return nil, problem.New("", "%v", err).WithHint(example)
	}
	switch schedule, ok := parsed.(*cron.SpecSchedule); {
	case !ok:
		return nil, problem.New("", "@every names no time of day").WithHint(example)
	case schedule.Minute == 0, schedule.Hour == 0, schedule.Next(time.Unix(0, 0).UTC()).IsZero():
		return nil, problem.New("", "%q never comes", text).WithHint("name a day and a time that exist")
	}
	return parsed, nil
}

// At reports whether one of the windows is open. If none is, until is when the next opens. Otherwise it is a time
// before which they do not all close, or zero if there are no windows.
func (ws Windows) At(now time.Time) (open bool, until time.Time) {
	for _, w := range ws {
		opens := w.opensAfter(now.Add(-w.duration))
		if !opens.After(now) {
			return true, opens.Add(w.duration)
		}
		if until.IsZero() || opens.Before(until) {
			until = opens
		}
	}
	return len(ws) == 0, until
}

// Recheck returns how long an answer of At may be relied on. Timers do not follow a clock that is set, or a machine that sleeps.
func Recheck(now, until time.Time) time.Duration { return min(until.Sub(now), 10*time.Minute) }
