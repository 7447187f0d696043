package inventory

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	clusterScope = "_cluster"
	// maxSegment is well below the usual 255 bytes, which encrypted file systems do not allow.
	maxSegment = 128
	maxHint    = 64
)

// Path returns where the object's file lies in a target's directory:
// <namespace or _cluster>/<lower-case kind>[.<group>]/<name>.yaml. A part that some file system
// would refuse, or confuse with another, becomes a readable prefix, a plus sign and a hash.
//
// Like kubectl, it takes the kinds of one group to differ by more than their inner capitals.
func (id ID) Path() string {
	namespace := clusterScope
	if id.Namespace != "" {
		namespace = segment(id.Namespace)
	}
	return namespace + "/" + id.kindSegment() + "/" + segment(id.Name) + ".yaml"
}

func (id ID) kindSegment() string {
	name := strings.ToLower(id.Kind)
	if id.Group != "" {
		name += "." + id.Group
	}
	capital := id.Kind != "" && 'A' <= id.Kind[0] && id.Kind[0] <= 'Z'
	if capital && !strings.Contains(id.Kind, ".") && portable(name) {
		return name
	}
	return hashed(name, id.Kind+"/"+id.Group)
}

func segment(name string) string {
	if portable(name) {
		return name
	}
	return hashed(name, name)
}

// portable reports whether every file system keeps name as it is, and apart from all others.
func portable(name string) bool {
	if name == "" || len(name) > maxSegment || !lowerOrDigit(rune(name[0])) || strings.HasSuffix(name, ".") {
		return false
	}
	return !windowsDevice(name) && !strings.ContainsFunc(name, func(r rune) bool {
		return !lowerOrDigit(r) && r != '-' && r != '.' && r != '_'
	})
}

// windowsDevice reports whether Windows reserves name, which it does with any extension.
func windowsDevice(name string) bool {
	switch stem, _, _ := strings.Cut(name, "."); stem {
	case "con", "prn", "aux", "nul":
		return true
	default:
		return len(stem) == 4 && (stem[:3] == "com" || stem[:3] == "lpt") && '0' <= stem[3] && stem[3] <= '9'
	}
}

// hashed cannot collide with a portable name, which has no plus sign.
func hashed(hint, identity string) string {
	hint = strings.Map(func(r rune) rune {
		if lowerOrDigit(r) || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(hint))
	sum := sha256.Sum256([]byte(identity))
	return hint[:min(len(hint), maxHint)] + "+" + hex.EncodeToString(sum[:8])
}

func lowerOrDigit(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }
