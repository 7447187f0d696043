package window

import "time"

// In a zone, cron passes over a time that the clocks skip, and fires twice at one that they repeat. So it is asked
// about readings of the wall clock, which are written as times in UTC, and its answers are converted.

// opensAfter returns the first opening after t.
func (w window) opensAfter(t time.Time) time.Time {
	for reading := t.UTC().Add(w.offset(t)); ; {
		next := w.schedule.Next(reading)
		if next.IsZero() { // cron looks five years ahead, and leap days can be eight apart
			next = w.schedule.Next(reading.AddDate(4, 0, 0))
		}
		if opens := w.reaches(next); opens.After(t) {
			return opens
		}
		reading = next
	}
}

// reaches returns when the wall clock first shows a reading, or jumps past it.
func (w window) reaches(reading time.Time) time.Time {
	const day = 24 * time.Hour // more than any offset, and less than lies between two changes of it
	before, after := w.offset(reading.Add(-day)), w.offset(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if t := reading.Add(-offset); w.offset(t) == offset {
			return t
		}
	}
	jump, _ := reading.Add(-before).In(w.zone).ZoneBounds()
	return jump.UTC()
}

func (w window) offset(t time.Time) time.Duration {
	_, seconds := t.In(w.zone).Zone()
	return time.Duration(seconds) * time.Second
}
