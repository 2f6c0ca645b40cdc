package detail

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/page"
)

type tab struct {
	title   string
	command keys.Command
	views   []view
}

// view is one variant of a tab. It has a read or a draw function, or a stream function that sets the page itself.
type view struct {
	name string
	// read loads and formats the page in the background.
	read readFunc
	// draw formats the page synchronously, from the release and the data that stream has loaded.
	draw   func(*Model, page.Input) page.Page
	stream func(*Model) tea.Cmd

	wrapsLines bool
	// isPerRevision views display one revision at a time.
	isPerRevision bool
	// isPolled views display data that is not watched: events, pods, logs and valuesFrom.
	isPolled bool
	// dependsOnStatus views reload when the HelmRelease's status changes.
	dependsOnStatus bool
	// dependsOnOwners views reload when the set of pod owners changes.
	dependsOnOwners bool
	// dependsOnSpec views reload when the chart or valuesFrom changes.
	dependsOnSpec bool
}

var tabs = []tab{
	{"History", keys.Open, []view{{name: "history", draw: drawHistory}}},
	{"Diff", keys.Diff, []view{
		{name: "revisions", read: readRevisionDiff, isPerRevision: true, wrapsLines: true},
		{name: "next reconcile", stream: readPreview, wrapsLines: true, dependsOnSpec: true},
	}},
	{"Values", keys.Values, []view{
		{name: "supplied", read: newRevisionReader(page.FormatSuppliedValues), isPerRevision: true},
		{name: "computed", read: newRevisionReader(page.FormatComputedValues), isPerRevision: true},
		{name: "desired", read: readDesiredValues, isPolled: true},
	}},
	{"Manifest", keys.Manifest, []view{
		{name: "manifest", read: newRevisionReader(page.FormatManifest), isPerRevision: true},
		{name: "notes", read: newRevisionReader(page.FormatNotes), isPerRevision: true, wrapsLines: true},
		{name: "hooks", read: newRevisionReader(page.FormatHooks), isPerRevision: true},
	}},
	{
		"Resources",
		keys.Resources,
		[]view{{name: "resources", draw: drawResources, stream: readPods, isPolled: true, dependsOnOwners: true}},
	},
	{
		"Events",
		keys.Events,
		[]view{
			{
				name:            "events",
				draw:            drawEvents,
				stream:          readEvents,
				wrapsLines:      true,
				isPolled:        true,
				dependsOnStatus: true,
			},
		},
	},
	{"Logs", keys.Logs, []view{{name: "logs", draw: drawLogs, stream: followLogs, wrapsLines: true, isPolled: true}}},
	{"Chain", keys.Chain, []view{{name: "chain", draw: drawChain}}},
	{"YAML", keys.YAML, []view{{name: "YAML", read: readHelmRelease, dependsOnStatus: true}}},
}

func findTabIndex(command keys.Command) int {
	return slices.IndexFunc(tabs, func(t tab) bool { return t.command == command })
}

func drawHistory(m *Model, input page.Input) page.Page {
	return page.FormatHistory(input, m.markedRevision)
}

func drawEvents(m *Model, input page.Input) page.Page {
	return page.FormatEvents(input, m.state.events, m.state.streamErr)
}

func drawLogs(m *Model, input page.Input) page.Page {
	return page.FormatControllerLog(input, m.state.logs, m.state.streamErr)
}

func drawChain(m *Model, input page.Input) page.Page {
	chain := page.FormatChain(
		input,
		page.ReleaseLookup{FindRelease: m.options.FindRelease, ListDependents: m.options.ListDependents},
	)
	m.state.releases = chain.Releases
	return chain.Page
}

// ListTabCommands returns the commands that open the tabs.
func ListTabCommands() []keys.Command {
	commands := make([]keys.Command, len(tabs))
	for i := range tabs {
		commands[i] = tabs[i].command
	}
	return commands
}
