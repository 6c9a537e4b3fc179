package search

import "maps"

// Ability names a proposer, or a way of carrying what one route shows over to another. A run can do without any one.
type Ability string

var abilities = map[string]string{}

// NewAbility registers an ability while the program starts.
func NewAbility(name, doc string) Ability {
	abilities[name] = doc
	return Ability(name)
}

// Abilities returns what each ability learns, by its name.
func Abilities() map[string]string { return maps.Clone(abilities) }

// Uses reports whether the run has an ability.
func (r *Run) Uses(a Ability) bool { return !r.Without[string(a)] }
