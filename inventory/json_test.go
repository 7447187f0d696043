package inventory_test

import (
	"reflect"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"syncset.dev/syncset/inventory"
)

func TestUnmarshalObjectAgreesWithKubernetes(t *testing.T) {
	for _, text := range []string{
		`{}`, `null`, `[]`, `1`, ``, `{"a":`, `{} {}`, `{"a":1,"a":2}`, "{\"a\":\"\xff\"}", `{"a":"\ud800"}`,
		`{"a":[],"b":{},"c":null,"d":true,"e":"\u00e9\n"}`, `{"a":[1,-2,[0,{"b":3}],0.5,1e-7]}`,
		`{"a":9007199254740991}`, `{"a":9007199254740993}`, `{"a":[-9223372036854775808]}`, `{"a":9223372036854775808}`, `{"a":1e+21}`, `{"a":1e999}`,
	} {
		var want map[string]any
		wantErr := kjson.Unmarshal([]byte(text), &want)
		got, err := inventory.UnmarshalObject([]byte(text))
		if !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("%s: got %#v and %v, want %#v and %v", text, got, err, want, wantErr)
		}
	}
}
