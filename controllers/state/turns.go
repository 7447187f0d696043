package state

import (
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// Ticket is a copy's wait for its turn on its target.
type Ticket struct {
	// Set is the SyncSet whose order it follows.
	Set string
	// Digest is that of the entry which is to be applied. It is empty for a removal.
	Digest string
	// DroppedBy names the Bundle whose present revision lacks the copy, if the removal is a part of an upgrade.
	DroppedBy string
}

// Turn is the answer to a ticket.
type Turn struct {
	Ticket
	// Obstacle is zero if the turn has come.
	Obstacle problem.Problem
}

// TurnOf returns the answer to a copy's ticket, if there is one yet.
func (c *Cluster) TurnOf(id inventory.ID, ticket Ticket) (obstacle problem.Problem, answered bool) {
	turns, _ := c.Turns.Get(ticket.Set)
	return turns[id].Obstacle, turns[id].Ticket == ticket
}
