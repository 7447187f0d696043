package e2e

// SetOf is a [SyncSet] that selects only its members, so that several can share a namespace and a kind.
func SetOf(name string, kinds ...Kind) *Object {
	return SyncSet(name, kinds...).With("spec.source.selector.matchLabels.set", name)
}

// MembersOf returns copies of the sources that a [SetOf] selects.
func MembersOf(set *Object, sources ...*Object) []*Object {
	members := make([]*Object, len(sources))
	for i, source := range sources {
		members[i] = source.Labelled("set", set.GetName())
	}
	return members
}
