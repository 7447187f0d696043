package expr_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/expr"
)

// large holds what fits into objects on a hub.
func large() expr.Vars {
	numbers, names, keys := make([]any, 130_000), make([]any, 500), map[string]any{}
	for i := range numbers {
		numbers[i] = int64(i)
	}
	for i := range names {
		names[i] = fmt.Sprintf("a-name-of-an-ordinary-length-%d", i)
	}
	for i := range 20_000 {
		keys[fmt.Sprint(i)] = "x"
	}
	return expr.Vars{expr.Object: map[string]any{
		"ats": strings.Repeat("@", 40<<10), "page": strings.Repeat("x", 1<<20), "words": strings.Repeat("port 8080 ", 10_000),
		"numbers": numbers, "names": names, "keys": keys, "digits": strings.Repeat("9", 1<<20), "pattern": strings.Repeat(`\pL`, 300_000),
	}}
}

func TestWhatGrowsOrRunsLongIsStoppedBeforeItAllocates(t *testing.T) {
	doubled := func(start, step string) string { return "[" + start + "]" + strings.Repeat(".map(a, "+step+")", 40) }
	nested := doubled("dyn(1)", "dyn([a, a])")
	often := func(body string) string { return "object.numbers.all(i, " + body + ")" }
	vars := large()
	for name, source := range map[string]string{
		"replace":                     `object.ats.replace('@', object.ats)`,
		"replace of nothing":          `object.ats.replace('', object.ats)`,
		"replace with a count":        `object.ats.replace('@', object.ats, 30000)`,
		"replace in a loop":           `object.names.map(n, object.ats.replace('@', n))`,
		"an error that || would drop": `object.ats.replace('@', object.ats) == '' || true`,
		"join with a separator":       `object.ats.split('').join(object.ats)`,
		"join of one text many times": `object.names.map(n, object.page).join()`,
		"split":                       `object.names.map(n, object.page.split(''))`,
		"format":                      `'%s'.format([object.names.map(n, object.page)])`,
		"format of a nest":            `'%s'.format([` + nested + `])`,
		"quote":                       doubled(`object.ats`, `strings.quote(a)`),
		"doubling a text":             doubled(`object.ats`, `a + a`),
		"doubling bytes":              doubled(`dyn(bytes(object.ats))`, `a + a`),
		"doubling a list":             doubled(`object.names`, `a + a`),
		"flatten":                     `object.names.map(n, object.numbers).flatten()`,
		"flatten of a nest":           nested + `.flatten(50)`,
		"comparing a nest":            nested + `.all(a, a == a)`,
		"comparing in an optional":    nested + `.all(a, optional.of(a) != optional.of(a))`,
		"looking for a nest":          nested + `.all(a, a in [a])`,
		"the index of a nest":         nested + `.map(a, [a].indexOf(a))`,
		"distinct":                    `object.numbers.distinct()`,
		"distinct of large items":     `object.names.map(n, [object.numbers, n]).distinct()`,
		"sets.contains":               `sets.contains(object.numbers, object.numbers)`,
		"sets.equivalent":             `sets.equivalent(object.numbers, object.numbers)`,
		"sets.intersects":             `sets.intersects(object.numbers, object.names)`,
		"sort":                        often(`object.numbers.sort() != []`),
		"sortBy":                      often(`object.names.sortBy(n, object.page) != []`),
		"reverse":                     often(`object.numbers.reverse() != []`),
		"slice":                       often(`object.numbers.slice(0, 100000) != []`),
		"sum":                         often(`object.numbers.sum() > 0`),
		"in":                          often(`i in object.numbers`),
		"size":                        often(`size(object.page) > 0`),
		"charAt":                      often(`object.page.charAt(i) == 'x'`),
		"a long key":                  often(`!object.keys[?object.page].hasValue()`),
		"a long key in a literal":     often(`{object.page: 1} != {}`),
		"loops that call nothing":     often(`object.numbers.filter(j, false) == []`),
		"loops that end at once":      often(`object.keys.exists(k, true)`),
		"merging maps":                often(`[1].transformMapEntry(k, v, object.keys) != {}`),
		"indexOf":                     `object.page.indexOf(object.page.substring(500000) + 'y')`,
		"lastIndexOf":                 `object.page.lastIndexOf(object.page.substring(500000) + 'y')`,
		"matches":                     `object.page.matches('x{1000}y')`,
		"find":                        `object.page.find('x{1000}y')`,
		"findAll that reads ahead":    `object.page.findAll('x*y|x')`,
		"a long pattern":              `'a'.matches(object.pattern)`,
		"a large quantity":            `quantity('1e999999999').isGreaterThan(quantity('1'))`,
		"a small quantity":            `isQuantity('1e-999999999')`,
		"a long quantity":             `isQuantity(object.digits)`,
		"a URL's query":               `[url('/?' + object.ats)].map(u, object.numbers.map(i, u.getQuery()))`,
		"time zones":                  often(`timestamp(i).getHours('+01:00') >= 0`),
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			program := compile(g, source, expr.Any)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)

			_, err := program.Value(vars)

			runtime.ReadMemStats(&after)
			g.Expect(err).To(MatchError(ContainSubstring("cost limit")))
			g.Expect((after.TotalAlloc-before.TotalAlloc)>>20).To(BeNumerically("<", 128), "MiB, garbage included")
		})
	}
}

func TestOrdinaryWorkOnLargeValuesIsAffordable(t *testing.T) {
	vars := large()
	for _, source := range []string{
		`object.page.replace('x', 'yy').size() == 2 * size(object.page)`,
		`object.ats.replace('@', object.ats, 1).size() < 100000`,
		`object.page.contains('xx') && object.page.indexOf('y') == -1 && hash(object.page) != ''`,
		`object.page.matches('^x+$') && !object.page.matches('^[a-z]{1,63}$')`,
		`object.words.findAll('[0-9]+').size() == 10000`,
		`object.words.findAll(r'\b').size() == 40000`,
		`object.words.split(' ').join('-').size() == size(object.words)`,
		`object.numbers.all(i, i >= 0)`,
		`129999 in object.numbers && object.numbers.exists(i, i == 3)`,
		`object.names.distinct().size() == 500 && object.names.sort()[0] == object.names[0]`,
		`sets.contains(object.names, object.names)`,
		`object.names.all(n, n.matches('^a-[a-z-]+[0-9]+$') && !(n in object.keys) && size(object.numbers) > 0 && object.keys != {})`,
		`object.keys.transformMap(k, v, v + k).size() == 20000`,
		`[object.numbers, object.names].flatten().size() == 130500`,
		`!isQuantity(object.page) && quantity('1e18').isInteger()`,
		`'%.2f of %s'.format([1.0, object.names]).startsWith('1.00')`,
	} {
		t.Run(source, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(compile(g, source, expr.Bool).Bool(vars)).To(BeTrue())
		})
	}
}

func TestFormatRefusesEndlessDigits(t *testing.T) {
	g := NewWithT(t)
	_, err := compile(g, `('%.' + '999999999f').format([1.0])`, expr.Any).Value(nil)
	g.Expect(err).To(MatchError(ContainSubstring("precision")))
}

func TestCompileRefusesTypesThatDouble(t *testing.T) {
	_, err := expr.Compile(path, "[1]"+strings.Repeat(".map(a, {a: a})", 40), expr.Any)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("computed key")))
}
