package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"hrtop/kube"
	"hrtop/kube/desired"
	"hrtop/kube/inspect"
	"hrtop/kube/render"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/flux"
	"hrtop/model/record"
	"hrtop/model/secret"
	"hrtop/model/values"
)

var errRecording = errors.New("a recording has no charts")

// builder holds the state of one preview while it is computed.
type builder struct {
	*Previewer
	*changeset.Preview
	ctx context.Context
	// release has the desired HelmRelease and the observed records.
	release *model.Release
	// access is the cluster that holds the release's records and objects.
	access *watch.ClusterAccess
	// nestingDepth counts the HelmReleases whose manifests contain this one.
	nestingDepth int

	job    render.Job
	apis   *servedAPIs
	values *values.Desired
	// lookupSecrets holds the Secrets that the templates have read with lookup.
	lookupSecrets []record.Document
}

func (p *Previewer) newBuilder(
	ctx context.Context,
	release *model.Release,
	initialPreview *changeset.Preview,
) *builder {
	return &builder{
		Previewer: p, Preview: initialPreview, ctx: ctx, release: release, access: p.cluster.GetAccess(release),
	}
}

// RenderRelease previews the next install or upgrade of release, without the dry run. Errors are part of the result.
func (p *Previewer) RenderRelease(ctx context.Context, release desired.Release, options Options) *changeset.Preview {
	return p.renderAtDepth(ctx, release, options, 0)
}

func (p *Previewer) renderAtDepth(
	ctx context.Context, release desired.Release, options Options, nestingDepth int,
) *changeset.Preview {
	b := p.newBuilder(ctx, release.ProjectRelease(), &changeset.Preview{
		Masker: secret.NewMaskerBuilder(nil, nil).Build(),
	})
	b.nestingDepth = nestingDepth
	if err := b.renderUpgrade(release, options); err != nil {
		b.UnknownReasons = append(b.UnknownReasons, b.Masker.MaskText(cmp.Or(context.Cause(ctx), err).Error()))
	}
	if b.Rendered {
		b.analyzeUpgrade()
	}
	if release.Origin != nil {
		b.UnappliedInputs = slices.Clone(release.Origin.UnappliedInputs)
		b.UpToDate = b.UpToDate && len(b.UnappliedInputs) == 0
		b.analyzeConflictingReleases()
	}
	if options.Reveal {
		b.Masker = secret.NewPassthroughMasker()
	}
	return b.Preview
}

// renderUpgrade returns an error if the outcome is unknown. An error that would also occur in Flux is added to
// Failures.
func (b *builder) renderUpgrade(release desired.Release, options Options) error {
	switch {
	case release.HelmRelease == nil:
		return errors.New("no HelmRelease manages this release")
	case !b.release.Visibility.IsListed():
		return errors.New("its storage cannot be seen: " + b.release.Visibility.Reason)
	case (release.HelmRelease.Spec.KubeConfig == nil) != (release.Observed.HelmRelease.Spec.KubeConfig == nil):
		return errors.New("the change to spec.kubeConfig moves the release to another cluster")
	}
	chartErr, err := b.loadInputs(release)
	switch {
	case err != nil:
		return err
	case b.values.IsInvalid():
		b.Failures = b.values.SourceErrors
		return nil
	case len(b.values.SourceErrors) > 0:
		return errors.New(strings.TrimSuffix(strings.Join(b.values.SourceErrors, " "), "."))
	case chartErr != nil:
		return chartErr
	}
	b.UpToDate = release.Chart.LocalPath == "" && !b.isUpgradePending()

	select {
	case b.renderSemaphore <- struct{}{}:
		defer func() { <-b.renderSemaphore }()
	case <-b.ctx.Done():
		return b.ctx.Err()
	}
	result, err := render.Run(b.ctx, &b.job, b.resolveLookup)
	if err == nil && b.isChartRenamed(result.Chart) {
		// The chart name is known only after loading, and the templates then require .Release.IsInstall to be true.
		b.Reinstalls = true
		b.configureAction(nil)
		result, err = render.Run(b.ctx, &b.job, b.resolveLookup)
	}
	if err != nil {
		return err
	}
	b.applyRenderResult(result, options.Reveal)
	return nil
}

// isChartRenamed reports whether chartName turns the upgrade into an uninstall and an install.
func (b *builder) isChartRenamed(chartName string) bool {
	isDifferent := chartName != "" && b.From.Chart != "" && chartName != b.From.Chart
	return isDifferent && !b.job.IsInstall && b.release.HelmRelease.Spec.Upgrade.ChartNameChange != "InPlaceUpdate"
}

// isUpgradePending reports whether the next reconciliation runs a Helm action, ignoring spec.suspend.
func (b *builder) isUpgradePending() bool {
	evidence := flux.Evidence{Lookup: b.cluster.LookupHelmRelease, ValuesDigest: b.ValuesDigest}
	prediction := flux.ObserveState(b.release, evidence).Predict(flux.Request{Resume: true})
	return prediction.MayRelease()
}

// loadInputs reads the current record, the values, the served APIs and the chart concurrently.
// chartErr is separate, since the values can be compared without a chart.
func (b *builder) loadInputs(release desired.Release) (chartErr, err error) {
	current := b.release.FindCurrentRecord()
	if current != nil && current.Status() == model.Uninstalled {
		current = nil
	}
	var discoveryErr error
	var group sync.WaitGroup
	group.Go(func() { b.apis, discoveryErr = discoverAPIs(b.ctx, b.access.API) })
	group.Go(func() { chartErr = b.loadChart(release.Chart) })
	deployedPayload, err := b.loadValues(current, release.Values)
	group.Wait()
	if kube.IsRecordingError(discoveryErr) {
		chartErr = errRecording
		discoveryErr = nil
	}
	if err := cmp.Or(err, discoveryErr); err != nil {
		return nil, err
	}

	b.configureJob()
	if template := release.HelmRelease.Spec.Chart; template != nil && release.Chart.LocalPath == "" {
		b.To.Chart = path.Base(template.Spec.Chart)
		b.To.Version = template.Spec.Version
	}
	b.ServerSide = deployedPayload == nil || deployedPayload.BuildSummary().ServerSide
	if deployedPayload != nil {
		b.From = changeset.NewSide(current.Revision, deployedPayload)
		if newest := b.release.GetNewestRecord().Revision; newest > current.Revision {
			b.UnfinishedRevision = newest
		}
		targetChange, isPending := b.release.FindTargetChange()
		b.Reinstalls = isPending && targetChange.IsCertain && targetChange.Field != "chart"
	}
	b.configureAction(deployedPayload)
	return chartErr, nil
}

// loadValues sets the desired values and the Masker. It returns the payload of current, or nil if current is nil.
func (b *builder) loadValues(
	current *model.Record,
	overlay desired.Overlay,
) (deployedPayload *record.Payload, err error) {
	var records []model.Record
	if current != nil {
		deployedPayload, err = b.access.Records.ReadPayload(b.ctx, *current)
		if err != nil {
			return nil, fmt.Errorf("v%d cannot be read: %w", current.Revision, err)
		}
		records = append(records, *current)
	}
	// The live values are read even under an overlay, since the Masker must cover both sides of the diff.
	b.values, b.Masker = b.access.Records.ReadValues(b.ctx, b.release, records)
	if len(overlay) > 0 {
		releaseCopy := *b.release
		releaseCopy.Masker = b.Masker
		b.values, b.Masker = inspect.New(overlay.WrapAPI(b.cluster.API())).ReadValues(b.ctx, &releaseCopy, nil)
	}
	return deployedPayload, nil
}

// configureJob sets the fields that depend only on the spec and the values.
func (b *builder) configureJob() {
	hr := b.release.HelmRelease
	target := hr.GetDesiredTarget()
	b.job.Name, b.job.Namespace = target.Name, target.Namespace
	b.job.Owner = hr.Key()
	b.job.InlineValues = hr.Spec.Values
	b.job.PostRenderers = hr.Spec.PostRenderers
	b.job.CommonMetadata = hr.Spec.CommonMetadata
	b.job.HelmVersion, b.job.PostRenderStrategy = selectHelmVersion(hr, flux.DetectController(b.release))
	for _, layer := range b.values.Layers {
		if layer.Source != nil {
			b.job.Sources = append(b.job.Sources, *layer.Source)
		}
	}
	if b.apis != nil {
		b.job.Capabilities = b.apis.Capabilities
	}
	b.Namespace = target.Namespace
	b.To.Values = b.values.Values
	b.ValuesDigest = record.ComputeDigest(b.values.Values)
}

// selectHelmVersion assumes the latest controller if its version is unknown.
func selectHelmVersion(
	hr *model.HelmRelease,
	controller flux.Controller,
) (_ render.HelmVersion, postRenderStrategy string) {
	switch {
	case !strings.HasSuffix(hr.APIVersion, "/v2"):
		return render.EarlyHelm3, ""
	case !controller.Helm4.IsPossible():
		return render.Helm3, ""
	case controller.Helm3Defaults == flux.Yes:
		return render.Helm4, cmp.Or(hr.Spec.PostRenderStrategy, "nohooks")
	default:
		return render.Helm4, cmp.Or(hr.Spec.PostRenderStrategy, "combined")
	}
}

// configureAction configures the job as an upgrade from deployedPayload, or as an install if deployedPayload is nil or
// Reinstalls is set.
func (b *builder) configureAction(deployedPayload *record.Payload) {
	b.job.IsInstall = deployedPayload == nil || b.Reinstalls
	b.job.Revision = 1
	b.job.Preserved = nil
	spec, _ := b.getAction()
	if !b.job.IsInstall {
		b.job.Revision = b.release.GetNewestRecord().Revision + 1
		if spec.PreserveValues {
			b.job.Preserved = &render.PreservedValues{
				Supplied: deployedPayload.Values(), Defaults: deployedPayload.Defaults(),
			}
			b.To.Values = values.Coalesce(deployedPayload.Values(), b.To.Values)
		}
	}
	b.job.SkipSchema = spec.DisableSchemaValidation
	// As in helm-controller's crdPolicyOrDefault, which ignores the deprecated skipCRDs.
	b.job.Capabilities.CRDPolicy = cmp.Or(spec.CRDs, "Create")
	b.To.Revision = b.job.Revision
}

// getAction returns the spec and the name of the Helm action that the job renders.
func (b *builder) getAction() (spec *model.ActionSpec, operation string) {
	if b.job.IsInstall {
		return &b.release.HelmRelease.Spec.Install, "install"
	}
	return &b.release.HelmRelease.Spec.Upgrade, "upgrade"
}
