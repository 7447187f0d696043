package render

import (
	"fmt"
	"strings"
)

// maxGrowth bounds by how many times its own size a container's env may grow. Each repeat could double it.
const maxGrowth = 16

// variable is an item of a container's env.
type variable struct {
	item map[string]any
	// text is its value, once the references to hidden variables have been replaced. Every $ in it is unambiguous.
	text string
	// until is the last index at which text means the same. After it, a name that text refers to has been defined.
	until int
	// alias is the name under which a hidden variable is kept, if its text could not take the place of a reference.
	alias string
}

// foldEnv keeps the last definition of each name. The kubelet expands $(NAME) in order, so a reference
// to a definition that a later one hides is replaced by what it stood for.
func foldEnv(_ keyedList, _ map[string]any, items []any) (result []any) {
	last, budget := map[string]int{}, 0
	for i, item := range items {
		last[nameOf(item)] = i
		budget += maxGrowth * encodedSize(item)
	}
	variables, defined := make([]variable, len(items)), map[string]int{}
	for i, item := range items {
		v, changed := &variables[i], false
		v.item, _ = item.(map[string]any)
		v.until = len(items)
		value, _ := v.item["value"].(string)
		v.text = replaceReferences(value, func(name string) string {
			at, isDefined := defined[name]
			if final, ever := last[name]; !isDefined && ever {
				v.until = min(v.until, final)
			}
			if !isDefined || at == last[name] {
				return "$(" + name + ")"
			}
			changed = true
			hidden := &variables[at]
			if hidden.item["valueFrom"] == nil && i <= hidden.until && len(hidden.text) <= budget {
				v.until, budget = min(v.until, hidden.until), budget-len(hidden.text)
				return hidden.text
			}
			for n := 1; hidden.alias == ""; n++ {
				alias := fmt.Sprintf("%s_HIDDEN_%d", name, at+n)
				if _, taken := last[alias]; !taken {
					hidden.alias, last[alias] = alias, len(items)
				}
			}
			return "$(" + hidden.alias + ")"
		})
		if changed {
			v.item["value"] = v.text
		}
		defined[nameOf(item)] = i
	}
	for i, v := range variables {
		if v.alias != "" && v.item != nil {
			v.item["name"] = v.alias
		}
		if v.alias != "" || last[nameOf(items[i])] == i {
			result = append(result, items[i])
		}
	}
	return result
}

// replaceReferences replaces each $(NAME). It doubles every $ that stands for itself, so the result can be joined to other text.
func replaceReferences(value string, replace func(name string) string) string {
	var result strings.Builder
	for closable := true; ; {
		before, after, found := strings.Cut(value, "$")
		if result.WriteString(before); !found {
			return result.String()
		}
		if inner, opens := strings.CutPrefix(after, "("); opens && closable {
			var name string
			if name, value, closable = strings.Cut(inner, ")"); closable {
				result.WriteString(replace(name))
				continue
			}
		}
		result.WriteString("$$")
		value = strings.TrimPrefix(after, "$")
	}
}
