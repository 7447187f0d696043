package loop_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"syncset.dev/syncset/internal/infra/loop"
)

func TestALoopIsDoneExactlyOnceItsOlderWorkIs(t *testing.T) {
	type event struct{ What, Key string }
	events := rapid.Custom(func(t *rapid.T) event {
		return event{rapid.SampledFrom([]string{"add", "end", "put off", "add in bulk", "wait"}).Draw(t, "what"), rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")}
	})
	rapid.Check(t, func(rt *rapid.T) {
		script, wrong := rapid.SliceOfN(events, 5, 30).Draw(rt, "events"), ""
		step(t, func(s *stepped) {
			// ages has, by key, a revision from just before its oldest work. That of the present reconcile is under "".
			ages, running := map[string]loop.Revision{}, ""
			var revisions []loop.Revision
			s.run()
			for i, e := range script {
				switch {
				case e.What == "add", e.What == "add in bulk":
					ages[e.Key] = cmp.Or(ages[e.Key], loop.Now())
					map[string]func(...string){"add": s.Add, "add in bulk": s.AddBulk}[e.What](e.Key)
				case e.What == "wait":
					<-time.After(time.Second)
				case running != "":
					if e.What == "put off" {
						ages[running] = ages[""]
						s.Postpone(running, time.Second)
					}
					s.end(nil)
					delete(ages, "")
					running = ""
				}
				synctest.Wait()
				select {
				case running = <-s.began:
					ages[""] = ages[running]
					delete(ages, running)
				default:
				}
				revisions = append(revisions, loop.Now())
				for at, r := range revisions {
					older := slices.ContainsFunc(slices.Collect(maps.Values(ages)), func(age loop.Revision) bool { return age < r })
					if s.Done(r) == older {
						wrong = cmp.Or(wrong, fmt.Sprintf("after event %d, the work up to event %d is said to be done: %t", i, at, older))
					}
				}
			}
			close(s.results)
			for !s.Idle() { // no reconcile may be left waiting
				select {
				case <-s.began:
				case <-time.After(time.Second):
				}
			}
		})
		if wrong != "" {
			rt.Fatal(wrong)
		}
	})
}

func TestPostponedWorkKeepsItsAge(t *testing.T) {
	for name, meanwhile := range map[string][]string{"alone": nil, "if it was added again meanwhile": {"a"}} {
		t.Run(name, func(t *testing.T) {
			step(t, func(s *stepped) {
				s.run()
				s.Add("a")
				decided := loop.Now()
				s.begin("a")
				s.Add(meanwhile...)
				s.Postpone("a", time.Second)
				s.end(nil)
				s.begin("a")
				early := s.Done(decided)
				if s.end(nil); early || !s.Done(decided) {
					s.t.Errorf("it is done before its second reconcile has ended: %t, and after: %t", early, s.Done(decided))
				}
			})
		})
	}
}
