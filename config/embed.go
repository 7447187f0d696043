// Package config holds the manifests that the binary installs or prints.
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

// Agent has the manifests of an agent, one to a file, in the directory agent.
//
//go:embed agent/*.yaml
var Agent embed.FS
