package list

import (
	"cmp"
	"slices"
)

// Order is a sort order of the list.
type Order int

// The sort orders.
const (
	BySeverity Order = iota
	ByName
	ByChangeTime
	orderCount
)

func (o Order) String() string { return [...]string{"worst first", "by name", "last changed first"}[o] }

func (o Order) compareRows(a, b *row) int {
	order := 0
	switch {
	case o == BySeverity && (!a.rank.IsHealthy() || !b.rank.IsHealthy()):
		order = a.rank.Compare(b.rank)
	case o == ByChangeTime:
		order = cmp.Compare(b.changeTime.Unix(), a.changeTime.Unix())
	}
	if order == 0 {
		order = a.ID.Key.Compare(b.ID.Key)
	}
	if order == 0 {
		order = a.ID.Compare(b.ID)
	}
	return order
}

// Up to insertLimit rows are inserted individually. Above that, a full sort is faster.
const insertLimit = 100

// repositionRows inserts movedRows, which are new or have a new sort key, at their sorted positions.
func (o Order) repositionRows(rows, movedRows []*row) []*row {
	if len(movedRows) > insertLimit {
		rows = append(rows, movedRows...)
		slices.SortFunc(rows, o.compareRows)
		return slices.Compact(rows)
	}
	for _, r := range movedRows {
		if index := slices.Index(rows, r); index >= 0 {
			rows = slices.Delete(rows, index, index+1)
		}
	}
	for _, r := range movedRows {
		if index, found := slices.BinarySearchFunc(rows, r, o.compareRows); !found {
			rows = slices.Insert(rows, index, r)
		}
	}
	return rows
}

// CycleOrder switches to the next order.
func (m *Model) CycleOrder() {
	m.order = (m.order + 1) % orderCount
	m.rebuildEntries()
}
