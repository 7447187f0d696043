package inventory

import "fmt"

// MarkerPath is the file that makes a directory a target's. It tells an empty inventory from a missing one.
const MarkerPath = ".syncset.yaml"

// format is the version of the directory's layout and files.
const format = 1

// Marker returns the content of a target's marker file.
func Marker(target string) []byte {
	return fmt.Appendf(nil, "# SyncSet keeps a target's inventory in this directory. Do not remove this file.\nformat: %d\ntarget: %s\n", format, inline(target))
}

// ParseMarker returns the target that a marker file names. An error starts with MarkerPath.
func ParseMarker(data []byte) (target string, err error) {
	doc, err := decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", MarkerPath, err)
	}
	version, _ := doc.fields["format"].(int64)
	target, _ = doc.fields["target"].(string)
	var problem *fieldError
	switch {
	case version > format:
		problem = badField(fmt.Sprintf("is %d, and this version reads only %d; upgrade syncset", version, format), "format")
	case version != format:
		problem = badField(fmt.Sprintf("is missing or invalid; set it to %d", format), "format")
	case target == "":
		problem = badField("is missing or is not a string; set it to the SyncTarget's name", "target")
	default:
		return target, nil
	}
	return "", fmt.Errorf("%s: %w", MarkerPath, doc.locate(problem))
}
