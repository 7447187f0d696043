// Package config holds the generated manifests, for the binary to install.
package config

import "embed"

// CRDs has one YAML file per kind, in the directory crd.
//
//go:embed crd/syncset.dev_*.yaml
var CRDs embed.FS

// MountCRD is published only as an export.
//
//go:embed crd/mounts.syncset.dev_mounts.yaml
var MountCRD []byte
