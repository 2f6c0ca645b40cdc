// Package flux models helm-controller as a state machine: the state of a release, and the operations reachable from
// that state. Findings, plans, guards and outcomes use the predictions, which evaluate both values of every Unknown
// input.
package flux

// Tristate is a three-valued boolean. The zero value is Unknown.
type Tristate uint8

// Tristate values.
const (
	Unknown Tristate = iota
	No
	Yes
)

// FromBool converts a bool to Yes or No.
func FromBool(value bool) Tristate {
	if value {
		return Yes
	}
	return No
}

// IsPossible reports whether m is Yes or Unknown.
func (m Tristate) IsPossible() bool { return m != No }

func (m Tristate) not() Tristate { return [...]Tristate{Unknown, Yes, No}[m] }

func (m Tristate) or(other Tristate) Tristate {
	switch {
	case m == Yes || other == Yes:
		return Yes
	case m == No && other == No:
		return No
	default:
		return Unknown
	}
}

func (m Tristate) and(other Tristate) Tristate { return m.not().or(other.not()).not() }

// Set is a bit set of constants below 32.
type Set[T ~uint8] uint32

// NewSet returns the set of the given members.
func NewSet[T ~uint8](members ...T) (set Set[T]) {
	for _, member := range members {
		set |= 1 << member
	}
	return set
}

// Has reports whether the set contains any of members.
func (s Set[T]) Has(members ...T) bool { return s&NewSet(members...) != 0 }

// IsSubsetOf reports whether the set is a non-empty subset of members.
func (s Set[T]) IsSubsetOf(members ...T) bool { return s != 0 && s&^NewSet(members...) == 0 }

// All yields the members in order.
func (s Set[T]) All(yield func(T) bool) {
	for member := T(0); s>>member != 0; member++ {
		if s.Has(member) && !yield(member) {
			return
		}
	}
}

func (s *Set[T]) add(member T) { *s |= NewSet(member) }
