package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const annotationPrefix = "inventory.syncset.dev/"

// annotation carries one part of an entry in its file.
type annotation struct {
	name string
	// form describes the valid values.
	form string
	// get returns "" for the default, which is left out.
	get func(*Entry) string
	set func(e *Entry, value string) (valid bool)
}

var (
	syncSetName = regexp.MustCompile(`^[a-z0-9][-.a-z0-9]*$`)
	jsonPointer = regexp.MustCompile(`^(/([^~/]|~[01])+)+$`)
)

var annotations = []annotation{
	{
		name: "source", form: "Kind.group/namespace/name",
		get: func(e *Entry) string {
			if e.Source == (Source{ID: e.id}) || e.Source == (Source{}) {
				return ""
			}
			return e.Source.Ref()
		},
		set: func(e *Entry, value string) bool {
			source, err := ParseSource(value)
			e.Source = source
			return err == nil && source.Kind != "" && source.Ref() == value
		},
	},
	{
		name: "syncsets", form: "names of SyncSets with commas between them, as a string",
		get: func(e *Entry) string { return strings.Join(e.SyncSets, ",") },
		set: func(e *Entry, value string) bool {
			for name := range strings.SplitSeq(value, ",") {
				e.SyncSets = append(e.SyncSets, strings.TrimSpace(name))
			}
			return allMatch(e.SyncSets, syncSetName)
		},
	},
	{
		name: "prune", form: "auto, enabled or disabled",
		get: func(e *Entry) string {
			if e.Policy.Prune == PruneAuto {
				return ""
			}
			return string(e.Policy.Prune)
		},
		set: func(e *Entry, value string) bool {
			e.Policy.Prune = Prune(value)
			return slices.Contains([]Prune{PruneAuto, PruneEnabled, PruneDisabled}, e.Policy.Prune)
		},
	},
	toggle("adopt", "true", "false", func(p *Policy) *bool { return &p.Adopt }),
	toggle("drift", "Report", "Repair", func(p *Policy) *bool { return &p.ReportDrift }),
	toggle("recreate", "enabled", "disabled", func(p *Policy) *bool { return &p.Recreate }),
	toggle("replicas", "reset", "keep", func(p *Policy) *bool { return &p.ResetReplicas }),
	{
		name: "ignore", form: `a quoted list of JSON pointers, as in '["/spec/replicas"]'`,
		get: func(e *Entry) string {
			if len(e.Policy.Ignore) == 0 {
				return ""
			}
			list, _ := json.Marshal(e.Policy.Ignore) // strings cannot fail
			return string(list)
		},
		set: func(e *Entry, value string) bool {
			return json.Unmarshal([]byte(value), &e.Policy.Ignore) == nil && allMatch(e.Policy.Ignore, jsonPointer)
		},
	},
}

// toggle is an annotation with two values, spelt as on a SyncSet or a source.
func toggle(name, on, off string, field func(*Policy) *bool) annotation {
	return annotation{
		name: name, form: on + " or " + off,
		get: func(e *Entry) string {
			if *field(&e.Policy) {
				return on
			}
			return ""
		},
		set: func(e *Entry, value string) bool {
			*field(&e.Policy) = value == on
			return value == on || value == off
		},
	}
}

func allMatch(list []string, pattern *regexp.Regexp) bool {
	return !slices.ContainsFunc(list, func(item string) bool { return !pattern.MatchString(item) })
}

func (a annotation) invalid() *fieldError {
	return badField("must be "+a.form, "metadata", "annotations", annotationPrefix+a.name)
}

// annotate adds the entry's annotations to metadata.
func (e *Entry) annotate(metadata map[string]any) *fieldError {
	pairs, _ := metadata["annotations"].(map[string]any)
	for _, a := range annotations {
		value := a.get(e)
		if value == "" {
			continue
		}
		if !a.set(&Entry{}, value) {
			return a.invalid()
		}
		if pairs == nil {
			pairs = map[string]any{}
			metadata["annotations"] = pairs
		}
		pairs[annotationPrefix+a.name] = value
	}
	return nil
}

// takeAnnotations moves them from metadata into the entry.
func (e *Entry) takeAnnotations(metadata map[string]any) *fieldError {
	pairs, _ := metadata["annotations"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		name, ours := strings.CutPrefix(key, annotationPrefix)
		if !ours {
			continue
		}
		i := slices.IndexFunc(annotations, func(a annotation) bool { return a.name == name })
		if i < 0 {
			return badField("is unknown; use one of "+annotationNames()+", or upgrade syncset", "metadata", "annotations", key)
		}
		value, isText := pairs[key].(string)
		if unquoted, isBool := pairs[key].(bool); isBool && name == "adopt" {
			value, isText = fmt.Sprint(unquoted), true
		}
		if !isText || !annotations[i].set(e, value) {
			return annotations[i].invalid()
		}
		delete(pairs, key)
	}
	return nil
}

func annotationNames() string {
	var names []string
	for _, a := range annotations {
		names = append(names, a.name)
	}
	return strings.Join(names, ", ")
}
