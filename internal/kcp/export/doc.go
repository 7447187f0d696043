// Package export puts into a kcp APIExport what its tenants need: the schemas of imported kinds,
// and permission claims for the kinds that they already have.
//
// An export is shared with its owner and with other tools. Nothing here changes what they put in
// it, removes a schema or a claim, or writes when nothing is missing. Every change carries a
// resourceVersion, and a conflict is returned for the caller to try again.
package export
