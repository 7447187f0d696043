package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ApplyBody encodes obj for a server-side apply. The server parses that as YAML, even when it is JSON.
func ApplyBody(obj *unstructured.Unstructured) ([]byte, error) {
	rest, err := json.Marshal(obj.Object)
	var body []byte
	for {
		i := bytes.IndexFunc(rest, unsafeInYAML)
		if i < 0 && body == nil {
			return rest, err
		} else if i < 0 {
			return append(body, rest...), err
		}
		r, size := utf8.DecodeRune(rest[i:])
		body, rest = fmt.Appendf(append(body, rest[:i]...), `\u%04x`, r), rest[i+size:]
	}
}

// unsafeInYAML reports whether JSON leaves a character as it is that YAML refuses, or takes for a line break.
func unsafeInYAML(r rune) bool {
	return r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff
}
