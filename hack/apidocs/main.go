// Command apidocs prints the API reference, from the generated CRDs.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	files, err := filepath.Glob("config/crd/*_*.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print("# API reference\n\n<!-- Written by `make generate`, from the comments in api/. -->\n\n" +
		"All kinds are cluster-scoped. `kubectl explain` has the same descriptions. A field in bold is required where its parent is set.\n")
	// The two kinds that everybody writes come first.
	for _, file := range slices.Concat(matching(files, true), matching(files, false)) {
		var crd apiextensionsv1.CustomResourceDefinition
		data, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(data, &crd)
		}
		if err != nil {
			log.Fatalf("%s: %v", file, err)
		}
		version := crd.Spec.Versions[0]
		root := version.Schema.OpenAPIV3Schema
		fmt.Printf("\n## %s\n\n%s\n\n`%s/%s`, short name `%s`.\n\n| field | type | meaning |\n| --- | --- | --- |\n",
			crd.Spec.Names.Kind, cell(root.Description), crd.Spec.Group, version.Name, strings.Join(crd.Spec.Names.ShortNames, ", "))
		maps.DeleteFunc(root.Properties, func(name string, _ apiextensionsv1.JSONSchemaProps) bool { return name != "spec" && name != "status" })
		printFields("", root)
	}
}

func matching(files []string, main bool) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return main != (strings.HasSuffix(file, "_syncsets.yaml") || strings.HasSuffix(file, "_synctargets.yaml"))
	})
}

func printFields(prefix string, object *apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, label := object.Properties[name], "`"+prefix+name+"`"
		if slices.Contains(object.Required, name) {
			label = "**" + label + "**"
		}
		meaning := cell(field.Description)
		if field.Default != nil {
			meaning += fmt.Sprintf(" Default: `%s`.", strings.Trim(string(field.Default.Raw), `"`))
		}
		fmt.Printf("| %s | %s | %s |\n", label, typeOf(&field), meaning)
		inner := &field
		if field.Items != nil {
			inner, name = field.Items.Schema, name+"[]"
		}
		if standard(inner) == "" {
			printFields(prefix+name+".", inner)
		}
	}
}

// standard names a type that Kubernetes documents.
func standard(schema *apiextensionsv1.JSONSchemaProps) string {
	if _, ok := schema.Properties["matchExpressions"]; ok {
		return "label selector"
	}
	if _, ok := schema.Properties["lastTransitionTime"]; ok {
		return "condition"
	}
	return ""
}

func typeOf(schema *apiextensionsv1.JSONSchemaProps) string {
	switch {
	case standard(schema) != "":
		return standard(schema)
	case schema.Items != nil:
		return "list of " + typeOf(schema.Items.Schema)
	case schema.AdditionalProperties != nil:
		return "map of " + typeOf(schema.AdditionalProperties.Schema)
	case schema.Format == "date-time":
		return "time"
	case len(schema.Enum) > 0:
		values := make([]string, len(schema.Enum))
		for i, value := range schema.Enum {
			values[i] = strings.ReplaceAll(string(value.Raw), `"`, "`")
		}
		return strings.Join(values, ", ")
	}
	return schema.Type
}

func cell(text string) string {
	return strings.NewReplacer("\n", " ", "|", `\|`, "<", "&lt;").Replace(text)
}
