package bench

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// rounds is how often each figure is measured. The median is reported.
var rounds = must(strconv.Atoi(cmp.Or(os.Getenv("BENCH_ROUNDS"), "3")))

// figures collects what the rounds of a benchmark measure.
type figures struct {
	b      *testing.B
	names  []string
	values map[string][]float64
	units  map[string]string
	checks []string
}

// newFigures prints them when the benchmark ends.
func newFigures(b *testing.B) *figures {
	f := &figures{b: b, values: map[string][]float64{}, units: map[string]string{}}
	b.ReportMetric(0, "ns/op")
	b.Cleanup(func() {
		w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprint(w, "\nfigure\tmedian\tall rounds\n")
		for _, name := range f.names {
			fmt.Fprintf(w, "%s\t%.1f %s\t%.1f\n", name, f.median(name), f.units[name], f.values[name])
		}
		fmt.Fprint(w, "\nratio\tmeasured\tbound\n")
		for _, check := range f.checks {
			fmt.Fprintln(w, check)
		}
		_ = w.Flush()
	})
	return f
}

func (f *figures) add(name, unit string, value float64) {
	if f.values[name] == nil {
		f.names = append(f.names, name)
	}
	f.values[name], f.units[name] = append(f.values[name], value), unit
}

func (f *figures) time(name string, d time.Duration) { f.add(name, "ms", d.Seconds()*1000) }

func (f *figures) median(name string) float64 { return quantile(f.values[name], 0.5) }

func (f *figures) ratio(a, b string) float64 { return f.median(a) / f.median(b) }

func (f *figures) atMost(what string, value, bound float64) {
	f.check(what, value, "at most", bound, value <= bound)
}

func (f *figures) atLeast(what string, value, bound float64) {
	f.check(what, value, "at least", bound, value >= bound)
}

func (f *figures) check(what string, value float64, relation string, bound float64, holds bool) {
	line := fmt.Sprintf("%s\t%.2f\t%s %v", what, value, relation, bound)
	if !holds {
		line += "\tMISSED"
		f.b.Fail()
	}
	f.checks = append(f.checks, line)
}

func quantile[T float64 | time.Duration](values []T, q float64) T {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// metric returns the sum of a controller's series that match a regular expression.
func metric(b *testing.B, c *lab.Controller, series string) (sum float64) {
	metrics, err := c.Metrics(b.Context())
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	for _, match := range regexp.MustCompile(`\n`+series+`\S* (\S+)`).FindAllStringSubmatch(metrics, -1) {
		sum += must(strconv.ParseFloat(match[1], 64))
	}
	return sum
}

// cpu returns the seconds that a process has run for. It needs Linux.
func cpu(pid int) float64 {
	const ticks, user, system = 100, 11, 12
	stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))))
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	return (must(strconv.ParseFloat(fields[user], 64)) + must(strconv.ParseFloat(fields[system], 64))) / ticks
}

// peakMemory returns the most MiB that a process has had resident, its code included. It needs Linux.
func peakMemory(c interface{ PID() int }) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", c.PID())))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]), 64)) / 1024
}
