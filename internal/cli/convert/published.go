package convert

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// published is a PublishedResource, with the fields that api-syncagent has had since v0.3.
type published struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     publishedSpec     `json:"spec"`
	Status   any               `json:"status"`
}

type publishedSpec struct {
	Resource struct {
		APIGroup string   `json:"apiGroup"`
		Version  string   `json:"version"`
		Versions []string `json:"versions"`
		Kind     string   `json:"kind"`
	} `json:"resource"`
	Projection projection `json:"projection"`
	Filter     struct {
		Namespace *metav1.LabelSelector `json:"namespace"`
		Resource  *metav1.LabelSelector `json:"resource"`
	} `json:"filter"`
	Naming struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"naming"`
	EnableWorkspacePaths bool          `json:"enableWorkspacePaths"`
	Mutation             mutations     `json:"mutation"`
	Related              []relatedSpec `json:"related"`
	Synchronization      *struct {
		Enabled bool `json:"enabled"`
	} `json:"synchronization"`
}

// projection says what tenants see instead of the service cluster's kind.
type projection struct {
	Group      string            `json:"group"`
	Version    string            `json:"version"`
	Versions   map[string]string `json:"versions"`
	Kind       string            `json:"kind"`
	Plural     string            `json:"plural"`
	Scope      string            `json:"scope"`
	ShortNames []string          `json:"shortNames"`
	Categories []string          `json:"categories"`
}

type mutations struct {
	Spec   []mutation `json:"spec"`
	Status []mutation `json:"status"`
}

type mutation struct {
	Delete *struct {
		Path string `json:"path"`
	} `json:"delete"`
	Regex *struct {
		substitution
		Path string `json:"path"`
	} `json:"regex"`
	Template *struct {
		templated
		Path string `json:"path"`
	} `json:"template"`
	CEL *struct {
		Path       string `json:"path"`
		Expression string `json:"expression"`
	} `json:"cel"`
}

// substitution is Go's ReplaceAllString. Without a pattern, it replaces the whole value.
type substitution struct {
	Pattern     string `json:"pattern"`
	Replacement string `json:"replacement"`
}

type templated struct {
	Template string `json:"template"`
}

// The sides, as origins and as .Side in a template.
const (
	sideKCP     = "kcp"
	sideService = "service"
)

type relatedSpec struct {
	resourceName
	Identifier   string       `json:"identifier"`
	Origin       string       `json:"origin"`
	Kind         string       `json:"kind"`
	IdentityHash string       `json:"identityHash"`
	Projection   resourceName `json:"projection"`
	Object       struct {
		locator
		Namespace *locator `json:"namespace"`
	} `json:"object"`
	Mutation   mutations `json:"mutation"`
	Cleanup    bool      `json:"cleanup"`
	SyncStatus bool      `json:"syncStatus"`
	// Watch needs no translation: related objects are always watched.
	Watch any `json:"watch"`
}

type resourceName struct {
	Group    string `json:"group"`
	Version  string `json:"version"`
	Resource string `json:"resource"`
}

// locator finds related objects, or their namespace. The first field that is set counts.
type locator struct {
	Reference *reference       `json:"reference"`
	Selector  *relatedSelector `json:"selector"`
	Template  *templated       `json:"template"`
}

type reference struct {
	Path  string        `json:"path"`
	Regex *substitution `json:"regex"`
}

type relatedSelector struct {
	metav1.LabelSelector
	Rewrite struct {
		Regex    *substitution `json:"regex"`
		Template *templated    `json:"template"`
	} `json:"rewrite"`
}
