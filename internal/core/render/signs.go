package render

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// This file has the tests that the rows of hubFields make of an object or a value.

func always(map[string]any, any) bool { return true }

func annotated(names ...string) func(object map[string]any) bool {
	return func(object map[string]any) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			value := valueAt(object, "metadata", "annotations", name)
			return value != nil && value != "" && value != "false"
		})
	}
}

func generatesSelector(job map[string]any) bool {
	return valueAt(job, "spec", "manualSelector") != true
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

func named(prefix string) func(item any) bool {
	return func(item any) bool { return strings.HasPrefix(nameOf(item), prefix) }
}

const (
	boundByController = "pv.kubernetes.io/bound-by-controller"
	provisionedBy     = "pv.kubernetes.io/provisioned-by"
)

var (
	serviceCAInjects  = annotated("service.beta.openshift.io/inject-cabundle", "service.alpha.openshift.io/inject-cabundle")
	cainjectorInjects = annotated("cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret",
		"cert-manager.io/inject-apiserver-ca")
)

// blank reports whether base64 holds only white space, as the placeholder Cg== does.
func blank(value any) bool {
	text, _ := value.(string)
	data, err := base64.StdEncoding.DecodeString(text)
	return err == nil && strings.TrimSpace(string(data)) == ""
}

// staticNodePort reports whether a port is among the first 86 of the default range, which a server allocates last.
func staticNodePort(_ map[string]any, value any) bool {
	port, _ := value.(int64)
	return port >= 30000 && port < 30086
}

// chosenFamilyPolicy reports whether the policy is not the default, which differs for a headless Service without a selector.
func chosenFamilyPolicy(service map[string]any, policy any) bool {
	if valueAt(service, "spec", "clusterIP") == corev1.ClusterIPNone && valueAt(service, "spec", "selector") == nil {
		return policy != string(corev1.IPFamilyPolicyRequireDualStack)
	}
	return policy != string(corev1.IPFamilyPolicySingleStack)
}

// chosenTolerations reports whether a Pod has more than the two that admission adds.
func chosenTolerations(_ map[string]any, list any) bool {
	return slices.ContainsFunc(valuesAt(list, path{eachItem}), func(item any) bool {
		toleration, _ := item.(map[string]any)
		return toleration["tolerationSeconds"] != int64(300) ||
			toleration["key"] != corev1.TaintNodeNotReady && toleration["key"] != corev1.TaintNodeUnreachable
	})
}

// generatedSuffix has the five characters that a server appends to a generateName.
var generatedSuffix = regexp.MustCompile(`^-(token|dockercfg)-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// accountSecret reports whether the reference is to a Secret that was generated for the ServiceAccount.
func accountSecret(account map[string]any, reference any) bool {
	suffix, ok := strings.CutPrefix(nameOf(reference), nameOf(metadataOf(account)))
	return ok && generatedSuffix.MatchString(suffix)
}
