package record

import (
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"hrtop/model"
	"hrtop/model/yamldoc"
)

// Payload is a decoded record. It is shared between goroutines, so callers must not modify the values that it returns.
type Payload struct {
	stored  helm4Release
	size    int
	lookups Lookups
}

// Lookups returns how the chart's own templates read Secrets.
func (p *Payload) Lookups() Lookups { return p.lookups }

// HasSubcharts reports whether the chart has dependencies, whose templates a record does not include.
func (p *Payload) HasSubcharts() bool { return len(p.stored.Chart.Metadata.Dependencies) > 0 }

// Size estimates the bytes that the payload keeps in memory.
func (p *Payload) Size() int { return p.size }

// Release returns the release's namespace and name.
func (p *Payload) Release() model.Key {
	return model.Key{Namespace: p.stored.Namespace, Name: p.stored.Name}
}

// Values returns the values that were supplied.
func (p *Payload) Values() map[string]any { return p.stored.Config }

// Defaults returns the chart's own values. Helm does not store those of subcharts.
func (p *Payload) Defaults() map[string]any { return p.stored.Chart.Values }

// Notes returns the rendered NOTES.txt.
func (p *Payload) Notes() string { return p.stored.Info.Notes }

// ListDocuments returns the objects of the manifest, as Helm rendered them.
func (p *Payload) ListDocuments() []Document {
	return SplitManifest(p.stored.Manifest, p.stored.Namespace)
}

// ListObjects returns the API version and reference of each object in the manifest.
func (p *Payload) ListObjects() []model.Object {
	var objects []model.Object
	for _, document := range p.ListDocuments() {
		if document.Name != "" {
			objects = append(objects, model.Object{APIVersion: document.APIVersion, Ref: document.Ref})
		}
	}
	return objects
}

// Hook is a chart hook with its rendered manifest.
type Hook struct {
	model.Hook
	Document Document
}

// ListHooks returns the chart's hooks with their last runs.
func (p *Payload) ListHooks() []Hook {
	var hooks []Hook
	for _, hook := range p.stored.Hooks {
		if hook != nil {
			hooks = append(hooks, Hook{
				Hook: summarizeHook(hook), Document: parseDocument(hook.Manifest, p.stored.Namespace),
			})
		}
	}
	return hooks
}

// BuildSummary returns the fields of the payload that are kept in memory for every record.
func (p *Payload) BuildSummary() *model.Summary {
	info, chart := p.stored.Info, p.stored.Chart.Metadata
	summary := &model.Summary{
		Status:        model.Status(info.Status),
		Chart:         chart.Name,
		ChartVersion:  chart.Version,
		AppVersion:    chart.AppVersion,
		DeployTime:    info.LastDeployed.Time,
		ConfigDigest:  ComputeDigest(p.stored.Config),
		ServerSide:    p.stored.ApplyMethod == "ssa",
		Owner:         p.findOwner(),
		HasController: p.hasController(),
		Inventory:     p.BuildInventory(),
	}
	summary.SetDescription(info.Description)
	for _, hook := range p.stored.Hooks {
		if hook != nil {
			summary.Hooks = append(summary.Hooks, summarizeHook(hook))
		}
	}
	return summary
}

func summarizeHook(hook *release.Hook) model.Hook {
	events := make([]string, len(hook.Events))
	for i, event := range hook.Events {
		events[i] = event.String()
	}
	return model.Hook{
		Kind: hook.Kind, Name: hook.Name, Events: events, Phase: hook.LastRun.Phase.String(),
		StartTime: hook.LastRun.StartedAt.Time,
	}
}

const (
	ownerNameLabel      = "helm.toolkit.fluxcd.io/name"
	ownerNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
	controllerName      = "helm-controller"
)

func (p *Payload) findOwner() model.Key {
	for text := range yamldoc.Split(p.stored.Manifest, yamldoc.Manifest) {
		if !strings.Contains(text, ownerNameLabel) {
			continue
		}
		if labels := parseLabels(text); labels[ownerNameLabel] != "" {
			return model.Key{
				Namespace: strings.Clone(labels[ownerNamespaceLabel]), Name: strings.Clone(labels[ownerNameLabel]),
			}
		}
	}
	return model.Key{}
}

func (p *Payload) hasController() bool {
	return strings.Contains(p.stored.Manifest, controllerName) &&
		slices.ContainsFunc(p.ListDocuments(), func(d Document) bool {
			return d.Kind == "Deployment" &&
				(d.Name == controllerName || parseLabels(d.Text)["app.kubernetes.io/component"] == controllerName)
		})
}
