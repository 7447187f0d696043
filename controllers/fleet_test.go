package controllers

import (
	"testing"

	"syncset.dev/syncset/internal/infra/table"
)

func TestHubTrustsOnlyItsOwnExports(t *testing.T) {
	f := &fleet{addresses: table.New[string](table.Same[bool])}
	f.addresses.Set("https://kcp.test:6443", true)
	f.addresses.Set("https://kcp.test/second", true)
	for url, want := range map[string]bool{
		"https://kcp.test:6443/services/apiexport/mine/db.example.com":                        true,
		"https://kcp.test/second/services/apiexport/mine/db":                                  true,
		"https://kcp.test:6443/services/apiexport/other/db":                                   false,
		"https://kcp.test:6443/services/apiexport/mine:child/db":                              false,
		"https://kcp.test:6443/services/apiexport/mine/..":                                    false,
		"https://kcp.test:6443/services/apiexport/mine/db/../../other/db":                     false,
		"https://kcp.test:6443/services/apiexport/mine/db%2F..%2F..%2Fother%2Fdb":             false,
		"https://kcp.test:6443/services/apiexport/mine/db/clusters/other?":                    false,
		"https://kcp.test:6443/services/apiexport/other/db/services/apiexport/mine/db":        false,
		"https://kcp.test:6443/clusters/other#/services/apiexport/mine/db":                    false,
		"https://kcp.test:6443@elsewhere.test/services/apiexport/mine/db":                     false,
		"https://elsewhere.test/https://kcp.test:6443/services/apiexport/mine/db.example.com": false,
		"https://kcp.test:6444/services/apiexport/mine/db":                                    false,
		"http://kcp.test:6443/services/apiexport/mine/db":                                     false,
	} {
		if got := f.trustOf("mine")(url + "/clusters/*"); got != want {
			t.Errorf("trust of %s is %t, want %t", url, got, want)
		}
	}
}
