package search

import "maps"

// Ability names a proposer, or a way of carrying what one route shows over to another.
// The learner can do without any one.
type Ability string

var abilities = map[Ability]string{}

// off is an ability that the linker has switched off, to measure what it is worth. See fieldtrials/ablate.py.
var off string

// NewAbility registers an ability while the program starts.
func NewAbility(name, doc string) Ability {
	abilities[Ability(name)] = doc
	return Ability(name)
}

// Abilities returns what each ability learns.
func Abilities() map[Ability]string { return maps.Clone(abilities) }

// On reports whether the learner has the ability.
func (a Ability) On() bool { return string(a) != off }
