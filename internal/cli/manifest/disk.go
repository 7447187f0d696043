package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"syncset.dev/syncset/inventory"
)

// role is what kustomize reads a file for.
type role int

const (
	// content goes into a ConfigMap or a Secret as it is.
	content role = iota
	resource
	patch
	// plugin configures a generator or a transformer, and so may name more files.
	plugin
)

// pathFields are where kustomizations and kustomize's built-in plugins name files.
var pathFields = map[string]role{
	"resources": resource, "bases": resource, "components": resource,
	"path": patch, "paths": patch, "patchesStrategicMerge": patch, "crds": patch, "configurations": patch, "targetFilePath": patch,
	"generators": plugin, "transformers": plugin, "validators": plugin,
	"files": content, "envs": content, "env": content,
}

// remote matches what kustomize would download or clone. A generator's file may have a key in front.
var remote = regexp.MustCompile(`(?i)^([^=\n]*=)?(git::|https?:|(ssh|file)://|github\.com[/:]|[a-z][a-z0-9-]*@.*[/:])`)

// disk is kustomize's view of the files. It gives them the checks that others get, and withholds one
// that names an address, since kustomize has no switch against fetching.
type disk struct {
	filesys.FileSystem
	roles map[string]role
	// input counts what goes in, since kustomize would take minutes over too many objects.
	input Reader
	// objects are the resources and strategic patches that were read.
	objects []Object
	// secrets is true once something was read that may hold a Secret's value.
	secrets bool
	// fault is the first refusal, which kustomize may swallow or reword.
	fault error
}

func (d *disk) ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	name := path
	if cwd, err := os.Getwd(); err == nil {
		name = strings.TrimPrefix(path, cwd+string(filepath.Separator))
	}
	known := len(d.objects)
	data, err := d.input.readAll(name, f)
	if err == nil && (isKustomization(path) || d.roles[path] != content) {
		if data, err = d.screen(name, path, data); err != nil {
			err = fmt.Errorf("%s:%w", name, err)
		}
	}
	for i := known; i < len(d.objects) && d.roles[path] == resource && err == nil; i++ {
		err = d.input.count(d.objects[i])
	}
	if d.fault == nil {
		d.fault = err
	}
	return data, err
}

func (d *disk) screen(name, path string, data []byte) ([]byte, error) {
	text, err := toText(data)
	if err != nil {
		return nil, err
	}
	d.secrets = d.secrets || strings.Contains(text, "Secret") || strings.Contains(text, "secretGenerator")
	f := file{name: name}
	err = eachDocument(text, func(value any, node *yaml.Node) error {
		switch {
		case isKustomization(path):
			d.checkKustomization(name, value, node)
			return d.follow(filepath.Dir(path), node, nil)
		case d.roles[path] == plugin:
			return d.follow(filepath.Dir(path), node, nil)
		case d.roles[path] == patch:
			_ = f.add(value, node, nil) // only a strategic patch looks like an object
			return nil
		}
		return f.add(value, node, nil)
	})
	d.objects = append(d.objects, f.objects...)
	return []byte(text), err
}

// checkKustomization finds the line of what kustomize is going to refuse.
func (d *disk) checkKustomization(name string, value any, node *yaml.Node) {
	fields, _ := value.(map[string]any)
	encoded, _ := json.Marshal(fields) // the converter yields only what JSON has
	if d.fault == nil && fields != nil && new(types.Kustomization).Unmarshal(encoded) != nil {
		obj := Object{Unstructured: &unstructured.Unstructured{Object: fields}, File: name, Line: node.Line, node: node}
		obj.SetKind(cmp.Or(obj.GetKind(), types.KustomizationKind))
		d.fault = obj.Check(SchemaOf(reflect.TypeFor[types.Kustomization]()), true)
	}
}

// follow notes the files that are named below node. as is nil unless node's own text would be a path.
func (d *disk) follow(dir string, node *yaml.Node, as *role) error {
	switch node.Kind {
	case yaml.AliasNode:
		return d.follow(dir, node.Alias, as)
	case yaml.ScalarNode:
		if as == nil {
			return nil
		}
		value, _ := inventory.NewConverter(maxAliasBytes).Value(node) // its document has been converted
		text, _ := value.(string)
		return d.note(dir, text, node.Line, *as)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			key := cmp.Or(node.Content[i-1].Alias, node.Content[i-1]).Value
			if slices.Contains([]string{"commonAnnotations", "annotations", "commonLabels", "pairs"}, key) {
				continue // their keys are the user's
			}
			as = roleOf(key)
		}
		if err := d.follow(dir, child, as); err != nil {
			return err
		}
	}
	return nil
}

// roleOf ignores case, as kustomize does.
func roleOf(key string) *role {
	for field, as := range pathFields {
		if strings.EqualFold(field, key) {
			return &as
		}
	}
	return nil
}

func (d *disk) note(dir, text string, line int, as role) error {
	if remote.MatchString(text) {
		return faultAt(line, "this is an address, and nothing is fetched; keep a copy beside the kustomization, as `kustomize localize` makes, or pipe in `kubectl kustomize`")
	}
	path := text
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, text)
	}
	path, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil && as == resource:
		return faultAt(line, "there is no such file or directory; correct the path, which starts at the kustomization")
	case err != nil && as == plugin: // it is written in place
		if eachDocument(text, func(_ any, node *yaml.Node) error { return d.follow(dir, node, nil) }) != nil {
			return faultAt(line, "this plugin is malformed, or names an address; move it to a file of its own to see where")
		}
	case as == plugin && d.IsDir(path):
		return faultAt(line, "a directory of plugins could fetch anything; name its files, or pipe in `kubectl kustomize`")
	case err == nil:
		d.roles[path] = max(d.roles[path], as)
	}
	return nil
}
