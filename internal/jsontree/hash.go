package jsontree

import "hash/maphash"

// Hash is the same for values that are [Equal], within one run of the program.
func Hash(v *Value) uint64 {
	sum := uint64(v.Kind())
	if f, isNumber := v.Float(); isNumber {
		return maphash.Comparable(seed, f)
	} else if v.Kind() < Array {
		return sum + maphash.String(seed, v.Text())
	}
	for i, item := range v.items {
		place := uint64(i)
		if v.kind == Object {
			place = maphash.String(seed, v.names[i])
		}
		sum += maphash.Comparable(seed, [2]uint64{place, Hash(item)})
	}
	return sum
}
