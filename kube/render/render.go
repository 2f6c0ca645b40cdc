package render

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"hrtop/model/values"
)

// renderPass is one execution of the templates.
type renderPass struct {
	chart          *chart.Chart
	suppliedValues values.Tree
	apis           chartutil.VersionSet
	files          map[string]string
	// isInconclusive is true if err is specific to hrtop, and so may not occur in Flux.
	err            error
	isInconclusive bool
}

// renderJob runs two passes concurrently, to detect non-deterministic output.
func renderJob(job *Job, parent *parentConnection) *Result {
	var first, second renderPass
	var group sync.WaitGroup
	group.Go(func() { second = runTemplates(job, parent, true) })
	first = runTemplates(job, parent, false)
	result := &Result{Values: first.suppliedValues}
	if first.chart != nil {
		result.Chart = first.chart.Name()
		result.Version = first.chart.Metadata.Version
		result.AppVersion = first.chart.AppVersion()
		result.ResolvesNames = callsGetHostByName(first.chart)
	}
	if first.err == nil {
		result.CRDs = listCRDs(first.chart)
		result.Manifest, result.Hooks, first.err = postRender(job, first.files)
	}
	if first.err == nil {
		result.RecordSize, first.err = computeRecordSize(first.chart, result)
	}
	group.Wait()
	switch {
	case parent.failure != "":
		result.Unknown = parent.failure
	case first.err != nil && (first.isInconclusive || requiresHelm4(job, first.err)):
		result.Unknown = first.err.Error()
	case first.err != nil:
		result.Failure = first.err.Error()
	case second.err == nil && !maps.Equal(first.files, second.files):
		result.SecondManifest, _, _ = postRender(job, second.files) // On an error, no field is reported as random.
	}
	return result
}

// requiresHelm4 reports whether err is about a template function that only the controller's Helm has.
func requiresHelm4(job *Job, err error) bool {
	return job.HelmVersion == Helm4 && helm4FunctionErrorPattern.MatchString(err.Error())
}

func callsGetHostByName(root *chart.Chart) (found bool) {
	walkCharts(root, func(c *chart.Chart) {
		for _, template := range c.Templates {
			found = found || bytes.Contains(template.Data, []byte("getHostByName"))
		}
	})
	return found
}

var (
	helm4FunctionErrorPattern = regexp.MustCompile(`function "(mustToDuration|duration\w+)" not defined`)
	// remoteSchemaErrorPattern matches the linked Helm's error for a remote $ref, which the controller's Helm fetches.
	remoteSchemaErrorPattern = regexp.MustCompile(
		`external schema \$ref resolution is not supported: \S+|no URLLoader registered for \S+`)
)

func runTemplates(job *Job, parent *parentConnection, isSecondPass bool) (r renderPass) {
	r.chart, r.err = loadChart(job)
	if r.err != nil {
		return renderPass{err: fmt.Errorf("the chart does not load: %w", r.err), isInconclusive: len(job.Archive) == 0}
	}
	templateContext, err := r.buildTemplateContext(job)
	if err != nil {
		if schemaError := remoteSchemaErrorPattern.FindString(err.Error()); schemaError != "" {
			r.isInconclusive = true
			err = fmt.Errorf("the chart's schema refers to an address, which hrtop does not fetch (%s)", schemaError)
		}
		r.err = err
		return r
	}
	if isSecondPass {
		walkCharts(r.chart, advanceClock)
	}
	r.files, r.err = engine.RenderWithClientProvider(r.chart, templateContext, clientProvider{parent, r.apis})
	size := 0
	for name, content := range r.files {
		size += len(content)
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(r.files, name)
		}
	}
	if size > outputLimit {
		r.err, r.isInconclusive = errTooLarge, true
	}
	return r
}

// buildTemplateContext performs the steps of Helm's upgrade action that precede the template engine.
func (r *renderPass) buildTemplateContext(job *Job) (chartutil.Values, error) {
	r.suppliedValues = values.Clone(values.Compose(job.InlineValues, job.Sources).Values)
	if preservedValues := job.Preserved; preservedValues != nil {
		previousValues := values.Clone(preservedValues.Supplied)
		if err := job.HelmVersion.coalesceValues(
			&chart.Chart{Values: preservedValues.Defaults},
			previousValues,
		); err != nil {
			return nil, err
		}
		job.HelmVersion.coalesceTables(r.suppliedValues, values.Clone(preservedValues.Supplied))
		r.chart.Values = previousValues
	}
	if err := chartutil.ProcessDependenciesWithMerge(r.chart, r.suppliedValues); err != nil {
		return nil, err
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	appliedCRDs := slices.DeleteFunc(listCRDs(r.chart), job.Capabilities.SkipsCRD)
	r.apis = slices.Concat(job.Capabilities.APIs, listCRDVersions(appliedCRDs))
	capabilities.APIVersions = r.apis
	capabilities.KubeVersion = chartutil.KubeVersion{
		Version: job.Capabilities.Version,
		Major:   job.Capabilities.Major,
		Minor:   job.Capabilities.Minor,
	}
	if job.HelmVersion == Helm4 {
		capabilities.HelmVersion.Version = "v4.3"
		walkCharts(r.chart, replaceHelm4Functions)
	}
	constraint := r.chart.Metadata.KubeVersion
	kubeVersion := job.Capabilities.Version
	if constraint != "" && !chartutil.IsCompatibleRange(constraint, kubeVersion) {
		const format = "chart requires kubeVersion: %s which is incompatible with Kubernetes %s"
		return nil, fmt.Errorf(format, constraint, kubeVersion)
	}
	options := chartutil.ReleaseOptions{
		Name:      job.Name,
		Namespace: job.Namespace,
		Revision:  job.Revision,
		IsInstall: job.IsInstall,
		IsUpgrade: !job.IsInstall,
	}
	// The chart has no values here, since computeValues coalesces them as the controller's Helm does.
	metadataOnly := &chart.Chart{Metadata: r.chart.Metadata}
	templateContext, err := chartutil.ToRenderValuesWithSchemaValidation(metadataOnly, nil, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	templateContext["Values"], err = r.computeValues(job)
	return templateContext, err
}

func (r *renderPass) computeValues(job *Job) (chartutil.Values, error) {
	computedValues := values.Clone(r.suppliedValues)
	if err := job.HelmVersion.coalesceValues(r.chart, computedValues); err != nil || job.SkipSchema {
		return computedValues, err
	}
	if err := chartutil.ValidateAgainstSchema(r.chart, computedValues); err != nil {
		const format = "values don't meet the specifications of the schema(s) in the following chart(s):\n%w"
		return nil, fmt.Errorf(format, err)
	}
	return computedValues, nil
}
