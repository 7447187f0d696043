package expr

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/library"
)

// Var is a variable that an expression may use.
type Var string

// The variables.
const (
	// Object is a source or a copy, as an unstructured map.
	Object Var = "object"
	// Target is a SyncTarget, as an unstructured map.
	Target Var = "target"
	// Workspace is a map with the keys name and path.
	Workspace Var = "workspace"
	// Views is a list of what each target says about a source.
	Views Var = "views"
)

// Vars holds the values of the variables for one evaluation.
type Vars map[Var]any

// FromSecret is true among Vars whose object was made from a Secret, whatever its kind is now. No expression can spell it.
const FromSecret Var = "#secret"

// Secret reports whether the object has a Secret's values, which no message may quote.
func (v Vars) Secret() bool {
	object, _ := v[Object].(map[string]any)
	return object["kind"] == "Secret" || v[FromSecret] == true
}

// baseEnv lists the libraries itself because the API server's own environment offers an
// authorizer, and refuses literals of mixed types such as [object.metadata.name, 'shared'].
var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.CustomTypeAdapter(ordered{}),
		cel.EagerlyValidateDeclarations(true),
		cel.DefaultUTCTimeZone(true),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		library.URLs(), library.Regex(), library.Lists(), library.Quantity(), library.IP(), library.CIDR(),
		library.Format(), library.SemverLib(library.SemverVersion(1)),
		ext.Strings(ext.StringsVersion(2), ext.StringsMaxPrecision(maxPrecision)),
		ext.Lists(ext.ListsVersion(3)), ext.Sets(), ext.TwoVarComprehensions(),
		cel.Function("hash",
			cel.Overload("hash_string", []*cel.Type{cel.StringType}, cel.StringType, cel.UnaryBinding(hash))),
	)
})

// envs holds one function per list of variables, which builds their environment once.
var envs sync.Map

func envFor(vars []Var) (*cel.Env, error) {
	build, _ := envs.LoadOrStore(names(vars), sync.OnceValues(func() (*cel.Env, error) {
		base, err := baseEnv()
		if err != nil {
			return nil, err
		}
		declarations := make([]cel.EnvOption, len(vars))
		for i, v := range vars {
			kind := cel.MapType(cel.StringType, cel.DynType)
			if v == Views {
				kind = cel.ListType(kind)
			}
			declarations[i] = cel.Variable(string(v), kind)
		}
		return base.Extend(declarations...)
	}))
	return build.(func() (*cel.Env, error))()
}

// hash ends up in the names of copies, so its result must never change.
func hash(text ref.Val) ref.Val {
	sum := sha256.Sum256([]byte(text.(types.String)))
	return types.String(hex.EncodeToString(sum[:6]))
}
