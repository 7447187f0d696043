package health

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"syncset.dev/syncset/api/v1alpha1"
)

// sign gives an object a health if all of its clues fit. The first clue is the message.
type sign struct {
	health v1alpha1.Health
	clues  []clue
}

// clue looks at one fact about an object.
type clue func(object) (message string, fits bool)

func healthy(clues ...clue) sign     { return sign{v1alpha1.Healthy, clues} }
func progressing(clues ...clue) sign { return sign{v1alpha1.Progressing, clues} }
func degraded(clues ...clue) sign    { return sign{v1alpha1.Degraded, clues} }
func failed(clues ...clue) sign      { return sign{v1alpha1.Failed, clues} }

func firstSign(signs []sign, o object) finding {
	misses := func(c clue) bool { _, fits := c(o); return !fits }
	for _, s := range signs {
		if !slices.ContainsFunc(s.clues, misses) {
			message, _ := s.clues[0](o)
			return finding{s.health, message}
		}
	}
	return finding{}
}

// is fits a string or a boolean that has one of the values or, if none is given, that is set.
func is(path string, values ...string) clue {
	at := strings.Split(path, ".")
	return func(o object) (string, bool) {
		value := o.text(at...)
		if b, ok := field[bool](o.Object, at...); ok {
			value = strconv.FormatBool(b)
		}
		return describe(path, value), slices.Contains(values, value) || len(values) == 0 && value != ""
	}
}

// worded gives a clue another message.
func worded(message string, c clue) clue {
	return func(o object) (string, bool) {
		_, fits := c(o)
		return message, fits
	}
}

// reports fits a field of free text that is set. Its message does not quote it.
func reports(path string) clue { return worded(path+" is set", is(path)) }

// annotated fits an object that has the annotation with that value.
func annotated(key, value string) clue {
	return func(o object) (string, bool) {
		return describe(key, value), o.text("metadata", "annotations", key) == value
	}
}

// states fits a condition that passes a test.
func states(name string, test func(condition) bool) clue {
	return func(o object) (string, bool) {
		c := o.condition(name)
		return c.String(), test(c)
	}
}

// says fits a condition with that status and, if any are given, one of the reasons.
func says(name, status string, reasons ...string) clue {
	return states(name, func(c condition) bool {
		return string(c.status) == status && (len(reasons) == 0 || slices.Contains(reasons, c.reason))
	})
}

// lacks fits an object with no such condition.
func lacks(name string) clue {
	return func(o object) (string, bool) {
		return fmt.Sprintf("It has no %s condition yet", name), o.condition(name).name == ""
	}
}

// below fits a count that is stated, and less than another.
func below(path, goal string) clue {
	at, goalAt := strings.Split(path, "."), strings.Split(goal, ".")
	return func(o object) (string, bool) {
		n, stated := field[int64](o.Object, at...)
		want := o.total(goalAt...)
		return fmt.Sprintf("%s is %d of %d", path, n, want), stated && n < want
	}
}

// outdated fits a string such as "3-hash" that starts with an earlier generation.
func outdated(path string) clue {
	at := strings.Split(path, ".")
	return func(o object) (string, bool) {
		prefix, _, _ := strings.Cut(o.text(at...), "-")
		n, err := strconv.ParseInt(prefix, 10, 64)
		return path + " is of an earlier generation", err == nil && n < o.GetGeneration()
	}
}

// trails fits a generation that is below the one in an annotation.
func trails(path, key string) clue {
	at := strings.Split(path, ".")
	return func(o object) (string, bool) {
		n, stated := o.generation(at...)
		want, _ := o.generation("metadata", "annotations", key)
		return path + " is of an earlier generation", stated && n < want
	}
}

func not(c clue) clue {
	return func(o object) (string, bool) {
		message, fits := c(o)
		return message, !fits
	}
}

// plain is a value that can be quoted. Anything else may be free text, with a time or a credential.
// Its length is checked apart: with a count, all of Unicode's letters are compiled that many times, into megabytes.
var plain = regexp.MustCompile(`^[\pL _-]+$`)

func describe(path, value string) string {
	switch {
	case value == "":
		return path + " is not set yet"
	case utf8.RuneCountInString(value) <= 100 && plain.MatchString(value):
		return path + " is " + value
	default:
		return "See " + path
	}
}
