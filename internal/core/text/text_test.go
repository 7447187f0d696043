package text_test

import (
	"testing"

	"syncset.dev/syncset/internal/core/text"
)

func TestClip(t *testing.T) {
	for message, want := range map[string]string{
		"":          "",
		"12345678":  "12345678",
		"123456789": "12345…",
		"1234é6789": "1234…",
		"1\xff2":    "12",
	} {
		if got := text.Clip(message, 8); got != want {
			t.Errorf("%q is clipped to %q, want %q", message, got, want)
		}
	}
}
