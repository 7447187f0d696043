// Package kinds imports the kinds that a hub lacks. [Read] turns what a target serves into a
// CustomResourceDefinition, and [Publish] puts that on the hub.
package kinds
