// Package limits states every size that rea refuses to go past, in one place.
package limits

// Nesting is the deepest JSON that rea parses.
const Nesting = 512
