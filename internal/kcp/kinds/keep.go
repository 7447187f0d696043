package kinds

// keepFields widens next so that it prunes nothing that previous stored.
func keepFields(next, previous *props) {
	if next == nil || previous == nil {
		return
	}
	if next.Type != previous.Type || next.XIntOrString != previous.XIntOrString {
		acceptAnything(next)
		return
	}
	if (next.AdditionalProperties == nil) != (previous.AdditionalProperties == nil) {
		acceptAnything(next) // no schema is both a map and a struct
		return
	}

	preserved := is(previous.XPreserveUnknownFields, true)
	if preserved {
		next.XPreserveUnknownFields = new(true)
	}
	for name, field := range next.Properties {
		if old, ok := previous.Properties[name]; ok {
			keepFields(&field, &old)
		} else if preserved {
			walk(&field, preserveUnknown) // anything may have been stored here
		}
		next.Properties[name] = field
	}
	for name, old := range previous.Properties {
		if _, ok := next.Properties[name]; !ok {
			kept := *old.DeepCopy()
			kept.Default = nil // or every object would gain a field that the target no longer knows
			setField(next, name, kept)
		}
	}
	keepFields(items(next), items(previous))
	keepFields(values(next), values(previous))
}

// acceptAnything keeps the default, which a list's key may depend on.
func acceptAnything(s *props) {
	*s = props{Description: s.Description, Default: s.Default, XPreserveUnknownFields: new(true)}
}

func preserveUnknown(s *props) {
	if s.Type == typeObject && s.AdditionalProperties == nil {
		s.XPreserveUnknownFields = new(true)
	}
}
