package render

import (
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"hrtop/model/values"
)

// HelmVersion identifies the controller's Helm version. Each version coalesces nulls differently from the linked Helm
// library.
type HelmVersion int

// The values of HelmVersion.
const (
	// EarlyHelm3 is the Helm version of Flux 2.2. A null for a subchart's key is removed with the parent chart's
	// default.
	EarlyHelm3 HelmVersion = iota
	// Helm3 passes a null for a subchart's key to the subchart.
	Helm3
	// Helm4 also drops nulls from a chart's defaults, and keeps a supplied null that has no default.
	Helm4
)

// coalesceValues merges the default values of c and its subcharts into suppliedValues.
func (h HelmVersion) coalesceValues(c *chart.Chart, suppliedValues values.Tree) error {
	for key, defaultValue := range values.Clone(c.Values) {
		value, isSet := suppliedValues[key]
		suppliedTable, isTable := value.(values.Tree)
		defaults, _ := defaultValue.(values.Tree)
		hasKeyAsName := func(subchart *chart.Chart) bool { return subchart.Name() == key }
		isForSubchart := isTable && h >= Helm3 && slices.ContainsFunc(c.Dependencies(), hasKeyAsName)
		if h == Helm4 && !isForSubchart {
			dropNulls(defaults)
		}
		switch {
		case isForSubchart:
			chartutil.MergeTables(suppliedTable, defaults)
		case isTable:
			h.coalesceTables(suppliedTable, defaults)
		case isSet && value == nil:
			delete(suppliedValues, key)
		case !isSet && (defaultValue != nil || h != Helm4):
			suppliedValues[key] = defaultValue
		}
	}
	for _, subchart := range c.Dependencies() {
		if _, isSet := suppliedValues[subchart.Name()]; !isSet {
			suppliedValues[subchart.Name()] = values.Tree{}
		}
		suppliedTable, isTable := suppliedValues[subchart.Name()].(values.Tree)
		if !isTable {
			return fmt.Errorf("type mismatch on %s: the values of a subchart must be a table", subchart.Name())
		}
		propagateGlobals(suppliedValues, suppliedTable)
		if err := h.coalesceValues(subchart, suppliedTable); err != nil {
			return err
		}
	}
	return nil
}

// coalesceTables copies the keys that suppliedValues lacks from defaults. A null in suppliedValues removes the key.
func (h HelmVersion) coalesceTables(suppliedValues, defaults values.Tree) {
	for key, defaultValue := range defaults {
		value, isSet := suppliedValues[key]
		switch table, isTable := value.(values.Tree); {
		case !isSet:
			suppliedValues[key] = defaultValue
		case value == nil && (defaultValue != nil || h != Helm4):
			delete(suppliedValues, key)
		case isTable:
			nestedDefaults, _ := defaultValue.(values.Tree)
			h.coalesceTables(table, nestedDefaults)
		}
	}
}

// propagateGlobals overrides the globals of subchart with those of parent, except where only one of the two is a table.
func propagateGlobals(parent, subchart values.Tree) {
	getGlobals := func(tree values.Tree) (values.Tree, bool) {
		value, isSet := tree[chartutil.GlobalKey]
		table, isTable := value.(values.Tree)
		if !isSet {
			return values.Tree{}, true
		}
		return table, isTable
	}
	parentGlobals, isParentValid := getGlobals(parent)
	subchartGlobals, isSubchartValid := getGlobals(subchart)
	if !isParentValid || !isSubchartValid {
		return
	}
	for key, value := range parentGlobals {
		old, isSet := subchartGlobals[key]
		oldTable, isOldTable := old.(values.Tree)
		switch table, isTable := value.(values.Tree); {
		case isTable && (isOldTable || !isSet):
			// Helm also makes a shallow copy, so a subchart's nested globals are visible in its parent.
			subchartGlobals[key] = chartutil.MergeTables(maps.Clone(table), oldTable)
		case !isTable && !isOldTable:
			subchartGlobals[key] = value
		}
	}
	subchart[chartutil.GlobalKey] = subchartGlobals
}

func dropNulls(tree values.Tree) {
	for key, value := range tree {
		if child, isTree := value.(values.Tree); isTree {
			dropNulls(child)
		} else if value == nil {
			delete(tree, key)
		}
	}
}
