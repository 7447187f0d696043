package v1alpha1

// SummaryRule says how the targets' values for one field of the status become the source's.
// +kubebuilder:validation:XValidation:rule="has(self.rule) != has(self.expression)",message="give either a rule or an expression"
type SummaryRule struct {
	// Field is a dotted path, such as status.readyReplicas. With Promote or None it may be all of status.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^status(\.[^.]+)*$`
	Field string `json:"field"`
	// Rule combines the values. None keeps the field from the source.
	// +kubebuilder:validation:Enum=Promote;Sum;Min;Max;All;Any;Union;None
	// +optional
	Rule string `json:"rule,omitempty"`
	// Target is the one whose value Promote takes. The default is the least healthy.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Target string `json:"target,omitempty"`
	// Expression is CEL over object and views, a list with each target's name, state, health and status.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Expression string `json:"expression,omitempty"`
}
