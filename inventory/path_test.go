package inventory_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"syncset.dev/syncset/inventory"
)

// Repositories hold these paths, so a change to one would move files on upgrade.
func TestPath(t *testing.T) {
	role := func(name string) inventory.ID { return inventory.ID{Kind: "Role", Namespace: "shop", Name: name} }
	for want, id := range map[string]inventory.ID{
		"shop/deployment.apps/web.yaml":                {Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"},
		"_cluster/namespace/shop.yaml":                 {Kind: "Namespace", Name: "shop"},
		"aux+321f68140efca2b3/role/a.yaml":             {Kind: "Role", Namespace: "aux", Name: "a"},
		"shop/con_example_com+3a8b84f2f64c7d85/a.yaml": {Group: "example.com", Kind: "Con", Namespace: "shop", Name: "a"},

		"shop/role/web-1.example.com.yaml":            role("web-1.example.com"),
		"shop/role/console.yaml":                      role("console"),
		"shop/role/system_node+324d7600023a6958.yaml": role("system:node"),
		"shop/role/web+2975104784a401e3.yaml":         role("Web"),
		"shop/role/_git+4d0a4dff1f762e59.yaml":        role(".git"),
		"shop/role/nul_txt+7f3cbdd58ac559ed.yaml":     role("nul.txt"),

		"shop/role/" + strings.Repeat("a", 64) + "+32859a3ab65ac529.yaml": role(strings.Repeat("a", 253)),
	} {
		if got := id.Path(); got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}

var awkwardIDs = rapid.Custom(func(t *rapid.T) inventory.ID {
	pieces := []string{"a", "A", ".", ":", "_", "/", `\`, " ", "é", "e\u0301", "\u212a", "k", "con", "com1", ".git", "git~1", "_cluster", "+", strings.Repeat("x", 127)}
	part := func() string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3).Draw(t, "part"), "")
	}
	kind := rapid.SampledFrom([]string{"Role", "role", "Role.a", "Con"}).Draw(t, "kind")
	return inventory.ID{Group: part(), Kind: kind, Namespace: part(), Name: part()}
})

func TestEveryIDHasItsOwnPortablePath(t *testing.T) {
	allowed := regexp.MustCompile(`^[-a-z0-9_+]([-a-z0-9_+.]{0,141}[-a-z0-9_+])?$`)
	device := regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	owners := map[string]inventory.ID{}
	rapid.Check(t, func(t *rapid.T) {
		for _, id := range rapid.SliceOfN(awkwardIDs, 50, 50).Draw(t, "ids") {
			path := id.Path()
			if owner, taken := owners[path]; taken && owner != id {
				t.Fatalf("%#v and %#v share %s", owner, id, path)
			}
			owners[path] = id
			parts := strings.Split(path, "/")
			for _, part := range parts {
				if len(parts) != 3 || !allowed.MatchString(part) || device.MatchString(part) {
					t.Fatalf("%#v is at %s", id, path)
				}
			}
		}
	})
}
