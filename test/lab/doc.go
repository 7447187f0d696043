// Package lab runs SyncSet among real servers on loopback: kcp, etcd, kube-apiserver and
// kube-controller-manager. The end-to-end suite and the demo are built on it. It knows no test
// framework, and returns errors.
//
// [FindBinaries] locates or builds the programs, and [Start] runs them. Every API that can be
// called is an [Endpoint]: a cluster, a workspace, or either of them behind a [Link], which breaks
// the network, or a [Gate], which records and refuses requests. A [Controller] is the real syncset
// binary.
//
// No process outlives the one that started it, even if that one is killed.
//
// The environment chooses the programs:
//
//	SYNCSET_BIN         the syncset binary; by default bin/syncset
//	KCP_BIN             a kcp binary; by default the pinned release is built
//	KUBEBUILDER_ASSETS  a directory with etcd, kube-apiserver, kube-controller-manager and kubectl
package lab
