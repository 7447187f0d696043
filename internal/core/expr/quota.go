package expr

import "syncset.dev/syncset/internal/core/problem"

// Within holds a *Quota among Vars. No expression can spell it.
const Within Var = "#quota"

// ErrDeferred is the result of an evaluation that its quota cannot pay for. It says nothing about the expression.
var ErrDeferred error = problem.New("Evaluating", "its expressions are being evaluated").Public()

// quotaCost takes a few milliseconds. An expression that reads some fields costs about ten, and one that
// loops over a Pod's containers under a hundred.
const quotaCost cost = 25_000

// Quota is a small cost that several evaluations share, one after the other. With a nil one, each has the full limit.
type Quota struct{ left cost }

// NewQuota returns one of which nothing is used.
func NewQuota() *Quota { return &Quota{quotaCost} }

// Spent reports whether an evaluation has been deferred, as all later ones are.
func (q *Quota) Spent() bool { return q != nil && q.left < 0 }

func (q *Quota) limit() cost {
	if q == nil {
		return costLimit
	}
	return q.left
}

func (q *Quota) keep(left cost) {
	if q != nil {
		q.left = left
	}
}
