// Package keys holds the table of key bindings. It drives dispatch, the footer, help, rebinding and docs/keys.md.
package keys

// Command identifies the operation bound to a key. Its value is the name used in the config file.
type Command string

// The commands.
const (
	Up       Command = "up"
	Down     Command = "down"
	Top      Command = "top"
	Bottom   Command = "bottom"
	PageUp   Command = "page-up"
	PageDown Command = "page-down"
	Left     Command = "left"
	Right    Command = "right"
	NextPane Command = "next-pane"
	PrevPane Command = "previous-pane"
	Open     Command = "open"
	Back     Command = "back"
	Quit     Command = "quit"
	Help     Command = "help"

	Search    Command = "search"
	Problems  Command = "problems"
	Sort      Command = "sort"
	Namespace Command = "namespace"
	Context   Command = "context"
	Unmanaged Command = "plain-helm"
	Login     Command = "login"
	Compare   Command = "compare"

	Fix        Command = "fix"
	Suspend    Command = "suspend"
	Resume     Command = "resume"
	Reconcile  Command = "reconcile"
	WithSource Command = "with-source"
	Reset      Command = "reset"
	Unlock     Command = "unlock"
	RollBack   Command = "rollback"
	Mark       Command = "mark"
	MarkAll    Command = "mark-all"
	ActionLog  Command = "action-log"

	Diff      Command = "diff"
	Values    Command = "values"
	Manifest  Command = "manifest"
	Resources Command = "resources"
	Events    Command = "events"
	Logs      Command = "logs"
	Chain     Command = "chain"
	YAML      Command = "yaml"
	Copy      Command = "copy"

	NextMatch Command = "next-match"
	PrevMatch Command = "previous-match"
	Wrap      Command = "wrap"
	Variant   Command = "variant"
	Older     Command = "older"
	Newer     Command = "newer"
	Reveal    Command = "reveal"

	Confirm Command = "confirm"
	Cancel  Command = "cancel"
	Option  Command = "option"
	Reason  Command = "reason"
)

// Scope is a bit set of the screens on which a binding is active.
type Scope uint8

// The scopes.
const (
	InList Scope = 1 << iota
	InDetail
	InDialog

	inPages     = InList | InDetail
	inAllScopes = inPages | InDialog
)

// Binding maps keys to a command.
type Binding struct {
	Command Command
	// Keys uses Bubble Tea's key names. The footer displays the first.
	Keys  []string
	Scope Scope
	// ShortHelp is displayed in the footer, and LongHelp in the help dialog and the manual.
	ShortHelp, LongHelp string
}

// Group is a titled list of bindings.
type Group struct {
	Title    string
	Bindings []Binding
}

func buildDefaultGroups() []Group {
	listKeys := func(keys ...string) []string { return keys }
	return []Group{
		{"Move", []Binding{
			{Down, listKeys("j", "down"), inAllScopes, "down", "down"},
			{Up, listKeys("k", "up"), inAllScopes, "up", "up"},
			{Top, listKeys("g", "home"), inAllScopes, "top", "first line"},
			{Bottom, listKeys("G", "end"), inAllScopes, "bottom", "last line"},
			{PageDown, listKeys("pgdown", "ctrl+f"), inAllScopes, "page down", "page down"},
			{PageUp, listKeys("pgup", "ctrl+b"), inAllScopes, "page up", "page up"},
			{NextPane, listKeys("tab"), inPages, "next tab", "next pane or tab"},
			{PrevPane, listKeys("shift+tab"), inPages, "previous tab", "previous pane or tab"},
			{Open, listKeys("enter"), inPages, "open", "open the selected row"},
			{Back, listKeys("esc"), inAllScopes, "back", "back; clear filter, marks"},
			{Quit, listKeys("q"), inAllScopes, "quit", "back; quit from the list"},
			{Help, listKeys("?"), inPages, "help", "help"},
		}},
		{"Act", []Binding{
			{Fix, listKeys("f"), inPages, "fix", "the finding's remedy"},
			{Suspend, listKeys("s"), inPages, "suspend", "suspend"},
			{Resume, listKeys("r"), inPages, "resume", "resume"},
			{Reconcile, listKeys("R"), inPages, "reconcile", "reconcile, or force"},
			{WithSource, listKeys("W"), inPages, "with source", "bring the push, reconcile"},
			{Reset, listKeys("X"), inPages, "reset", "reset the failure counts"},
			{Unlock, listKeys("U"), inPages, "unlock", "unlock Helm's record"},
			{RollBack, listKeys("B"), inPages, "roll back", "suspend and roll back"},
			{Mark, listKeys("space"), inPages, "mark", "mark a release or revision"},
			{MarkAll, listKeys("ctrl+a"), InList, "mark all", "mark every row shown"},
			{ActionLog, listKeys("a"), inPages, "actions", "action log"},
		}},
		{"Find", []Binding{
			{Search, listKeys("/"), inPages, "search", "fuzzy filter, or search"},
			{Problems, listKeys("!"), InList, "problems", "problems only"},
			{Sort, listKeys("o"), InList, "sort", "next sort order"},
			{Namespace, listKeys("n"), InList, "namespace", "pick one namespace, or several"},
			{Context, listKeys("C"), InList, "context", "pick one context, or several"},
			{Compare, listKeys("="), InList, "compare", "compare the clusters"},
			{Unmanaged, listKeys("H"), InList, "plain Helm", "show plain Helm releases"},
			{Login, listKeys("L"), InList, "log in", "log in again"},
		}},
		{"Look", []Binding{
			{Diff, listKeys("d"), inPages, "diff", "diff of two revisions"},
			{Values, listKeys("v"), inPages, "values", "values"},
			{Manifest, listKeys("m"), inPages, "manifest", "manifest, notes, hooks"},
			{Resources, listKeys("p"), inPages, "resources", "resources and pods"},
			{Events, listKeys("e"), inPages, "events", "events"},
			{Logs, listKeys("l"), inPages, "logs", "the controller's log"},
			{Chain, listKeys("t"), inPages, "chain", "source and dependency tree"},
			{YAML, listKeys("y"), inPages, "YAML", "the HelmRelease's YAML"},
			{Copy, listKeys("c"), inPages, "copy", "copy the view or finding"},
		}},
		{"In a view", []Binding{
			{NextMatch, listKeys("n"), InDetail, "next", "next match"},
			{PrevMatch, listKeys("N"), InDetail, "previous", "previous match"},
			{Wrap, listKeys("w"), InDetail, "wrap", "wrap long lines"},
			{Left, listKeys("left"), InDetail, "left", "scroll left"},
			{Right, listKeys("right"), InDetail, "right", "scroll right"},
			{Variant, listKeys("o"), InDetail, "switch", "the view's next variant"},
			{Older, listKeys("["), InDetail, "older", "older revision; previous log"},
			{Newer, listKeys("]"), InDetail, "newer", "newer revision; next log"},
			{Reveal, listKeys("*"), InDetail, "reveal", "reveal secrets in this view"},
		}},
		{"In a dialog", []Binding{
			{Confirm, listKeys("y"), InDialog, "confirm", "confirm"},
			{Cancel, listKeys("n"), InDialog, "cancel", "cancel"},
			{Option, listKeys("tab"), InDialog, "switch", "force; resume; next choice"},
			{Reason, listKeys("e"), InDialog, "add a reason", "give a suspend its reason"},
		}},
	}
}
