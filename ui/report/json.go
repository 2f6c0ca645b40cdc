package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"time"

	"hrtop/model"
	"hrtop/ui/text"
)

// The JSON names in this file are part of the public interface.

type checkJSON struct {
	Context    string        `json:"context"`
	Contexts   []contextJSON `json:"contexts,omitempty"`
	Time       time.Time     `json:"time"`
	ReadErrors []string      `json:"gaps"`
	Releases   []releaseJSON `json:"releases"`
}

type contextJSON struct {
	Name  string `json:"name"`
	Error string `json:"problem,omitzero"`
}

func (c *Check) convertContextsToJSON() (contexts []contextJSON) {
	for _, part := range c.ClusterChecks {
		context := contextJSON{Name: part.Context}
		if part.Err != nil {
			context.Error = part.Err.Error()
		}
		contexts = append(contexts, context)
	}
	return contexts
}

type releaseJSON struct {
	Context          string             `json:"context"`
	Namespace        string             `json:"namespace"`
	Name             string             `json:"name"`
	Release          string             `json:"release"`
	StorageNamespace string             `json:"storageNamespace"`
	Chart            string             `json:"chart"`
	ChartVersion     string             `json:"chartVersion"`
	AppVersion       string             `json:"appVersion"`
	Managed          bool               `json:"managed"`
	Ready            bool               `json:"ready"`
	Suspended        bool               `json:"suspended"`
	StatusRevision   int                `json:"statusRevision"`
	StorageRevision  int                `json:"storageRevision"`
	StorageStatus    model.Status       `json:"storageStatus,omitzero"`
	Storage          string             `json:"storage"`
	Kustomization    *kustomizationJSON `json:"kustomization,omitzero"`
	Owner            model.Ref          `json:"owner,omitzero"`
	Pods             *podsJSON          `json:"pods,omitzero"`
	Findings         []findingJSON      `json:"findings"`
	// Verdict and Checks are omitted from the history output.
	Verdict string             `json:"verdict,omitzero"`
	Checks  []verdictCheckJSON `json:"checks,omitempty"`
}

type kustomizationJSON struct {
	model.Key
	FetchedRevision   string `json:"fetched,omitzero"`
	AppliedRevision   string `json:"applied,omitzero"`
	UnavailableReason string `json:"unseen,omitzero"`
}

type podsJSON struct {
	Ready   int `json:"ready"`
	Desired int `json:"wanted"`
}

type findingJSON struct {
	Code              model.Code   `json:"code"`
	Severity          string       `json:"severity"`
	Summary           string       `json:"summary"`
	Evidence          []string     `json:"evidence"`
	Remedy            string       `json:"remedy"`
	Action            model.Action `json:"action,omitzero"`
	PredictedBehavior string       `json:"outlook,omitzero"`
	Edit              []string     `json:"edit,omitempty"`
	Cause             model.Ref    `json:"cause,omitzero"`
	Failure           *failureJSON `json:"failure,omitzero"`
}

type failureJSON struct {
	Kind   string    `json:"kind"`
	Object model.Ref `json:"object,omitzero"`
	Field  string    `json:"field,omitzero"`
	Reason string    `json:"reason,omitzero"`
	Fault  string    `json:"fault,omitzero"`
}

func convertFailureToJSON(failure model.Failure) *failureJSON {
	if failure == (model.Failure{}) {
		return nil
	}
	return &failureJSON{failure.Kind.Code(), failure.Object, failure.Field, failure.Detail, string(failure.FaultDomain)}
}

type historyJSON struct {
	releaseJSON
	Revisions []revisionJSON `json:"revisions"`
}

type revisionJSON struct {
	Revision        int       `json:"revision"`
	DifferingFields []string  `json:"differs"`
	Controller      *sideJSON `json:"controller"`
	Storage         *sideJSON `json:"storage"`
}

type sideJSON struct {
	Status       model.Status `json:"status"`
	Chart        string       `json:"chart,omitzero"`
	ChartVersion string       `json:"chartVersion,omitzero"`
	AppVersion   string       `json:"appVersion,omitzero"`
	Time         time.Time    `json:"time,omitzero"`
	Writer       string       `json:"writer,omitzero"`
	Description  string       `json:"description,omitzero"`
	DecodeError  string       `json:"corrupt,omitzero"`
}

// WriteJSON writes the check as JSON.
func (c *Check) WriteJSON(out io.Writer) error {
	document := checkJSON{
		Context:    c.Context,
		Contexts:   c.convertContextsToJSON(),
		Time:       c.Time.UTC().Truncate(time.Second),
		ReadErrors: c.UnverifiedChecks,
		Releases:   make([]releaseJSON, len(c.Releases)),
	}
	for i, release := range c.Releases {
		entry := convertReleaseToJSON(release)
		checks := release.ComputeVerdict()
		entry.Verdict = checks.State().String()
		entry.Checks = convertChecksToJSON(checks)
		document.Releases[i] = entry
	}
	return writeJSON(out, document)
}

// WriteHistoryJSON writes the controller's and Helm's histories as JSON.
func WriteHistoryJSON(out io.Writer, release *model.Release) error {
	document := historyJSON{releaseJSON: convertReleaseToJSON(release)}
	for _, row := range release.BuildHistory() {
		revision := revisionJSON{Revision: row.Revision}
		for bit, name := range []string{"presence", "status", "chart", "values"} {
			if row.Difference&(1<<bit) != 0 {
				revision.DifferingFields = append(revision.DifferingFields, name)
			}
		}
		if s := row.Snapshot; s != nil {
			revision.Controller = &sideJSON{
				Status:       s.Status,
				Chart:        s.Chart,
				ChartVersion: s.ChartVersion,
				Time:         s.DeployTime,
			}
		}
		if r := row.Record; r != nil {
			side := &sideJSON{Status: r.Status(), Time: r.CreationTime, Writer: r.Creator}
			if s := r.Summary; s != nil {
				side.Chart = s.Chart
				side.ChartVersion = s.ChartVersion
				side.AppVersion = s.AppVersion
				side.Description = release.Redact(s.Description)
				side.DecodeError = s.DecodeError
			}
			revision.Storage = side
		}
		document.Revisions = append(document.Revisions, revision)
	}
	return writeJSON(out, document)
}

func convertReleaseToJSON(release *model.Release) releaseJSON {
	chart := release.GetLatestChart()
	out := releaseJSON{
		Context:          release.ID.Context,
		Chart:            chart.Name,
		ChartVersion:     chart.Version,
		AppVersion:       chart.AppVersion,
		Namespace:        release.ID.Namespace,
		Name:             release.ID.Name,
		Release:          release.Storage.Name,
		StorageNamespace: release.Storage.Namespace,
		Managed:          release.HelmRelease != nil,
		Suspended:        release.IsSuspended(),
		Storage:          string(release.Visibility.State),
	}
	if hr := release.HelmRelease; hr != nil {
		out.Ready = hr.GetCondition(model.Ready).IsTrue()
		out.StatusRevision = hr.GetLatestSnapshot().Revision
	}
	if newest := release.GetNewestRecord(); newest != nil {
		out.StorageRevision = newest.Revision
		out.StorageStatus = newest.Status()
	}
	if len(release.ParentKustomizations) > 0 {
		parent := release.ParentKustomizations[0]
		out.Kustomization = &kustomizationJSON{
			Key:               parent.Key,
			FetchedRevision:   parent.GetFetchedArtifact().Revision,
			UnavailableReason: parent.DescribeReadError(),
		}
		if parent.Kustomization != nil {
			out.Kustomization.AppliedRevision = parent.Kustomization.GetAppliedRevision()
		}
	}
	out.Owner, _ = release.FindExternalOwner()
	if pods, isKnown := release.CountPods(); isKnown {
		out.Pods = &podsJSON{pods.Ready, pods.Desired}
	}
	for _, f := range release.Findings {
		out.Findings = append(out.Findings, findingJSON{
			Code:              f.Code,
			Severity:          f.Severity.String(),
			Summary:           f.Summary,
			Evidence:          f.Evidence,
			Remedy:            formatRemedy(f.Remedy),
			Action:            f.Remedy.Action,
			PredictedBehavior: f.PredictedBehavior,
			Edit:              f.Remedy.Edit,
			Cause:             f.Cause,
			Failure:           convertFailureToJSON(f.Failure),
		})
	}
	return out
}

// writeJSON applies text.Escape to all strings, because JSON does not escape C1 control characters and jq -r unescapes
// all others.
func writeJSON[T checkJSON | historyJSON | previewJSON | comparisonJSON](out io.Writer, document T) error {
	encoder := jsontext.NewEncoder(out, jsontext.WithIndent("  "))
	return json.MarshalEncode(encoder, document, json.WithMarshalers(json.JoinMarshalers(
		json.MarshalToFunc(writeEscapedString[string]), json.MarshalToFunc(writeEscapedString[model.Status]),
	)))
}

func writeEscapedString[T ~string](encoder *jsontext.Encoder, value T) error {
	return encoder.WriteToken(jsontext.String(text.Escape(string(value))))
}
