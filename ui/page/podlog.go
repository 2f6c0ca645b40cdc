package page

import (
	"fmt"
	"reflect"
	"slices"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/secret"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// LogTarget is a container whose log can be displayed.
type LogTarget struct {
	Pod model.Key
	inspect.Container
}

// LogState is the state of a container log stream.
type LogState struct {
	Owner model.Ref
	// Targets is empty until the owner's pods are listed. TargetIndex selects the displayed one.
	Targets     []LogTarget
	TargetIndex int
	Buffer      LogBuffer
	// Run is nil until the container's status has been read.
	Run         *inspect.ContainerRun
	IsFollowing bool
	// Err is the error that prevented or ended the stream.
	Err error

	// secrets holds the pod's Secrets. podMasker is releaseMasker extended with secrets.
	secrets                  []secret.ExternalSecret
	releaseMasker, podMasker *secret.Masker
}

// AddSecrets adds Secrets that the pod references to the log's masker.
func (l *LogState) AddSecrets(secrets []secret.ExternalSecret) {
	for _, added := range secrets {
		isDuplicate := func(existingSecret secret.ExternalSecret) bool {
			return reflect.DeepEqual(existingSecret, added)
		}
		if !slices.ContainsFunc(l.secrets, isDuplicate) {
			l.secrets = append(l.secrets, added)
			l.podMasker = nil
		}
	}
}

func (l *LogState) getMasker(release *model.Release) *secret.Masker {
	if current, _ := release.Masker.(*secret.Masker); current != l.releaseMasker || l.podMasker == nil {
		l.releaseMasker = current
		l.podMasker = current.WithPodSecrets(l.secrets)
	}
	return l.podMasker
}

// findUnreadableSecret returns the name of a Secret of the pod that cannot be read, or "".
func (l *LogState) findUnreadableSecret() string {
	for _, candidate := range l.secrets {
		isReadable := func(other secret.ExternalSecret) bool { return other.Key == candidate.Key && !other.Unreadable }
		if !slices.ContainsFunc(l.secrets, isReadable) {
			return candidate.Name
		}
	}
	return ""
}

// FormatPodLog formats a container's log, oldest line first.
func FormatPodLog(input Input, log *LogState, isRevealed bool) Page {
	p := Page{Title: log.Owner.Kind + " " + log.Owner.Name}
	p.Follow, p.HangingIndent = true, 2
	if len(log.Targets) > 0 {
		target := log.Targets[log.TargetIndex]
		p.Title = target.Pod.Name + " · " + target.Name
		p.Heading = formatLogHeading(log)
	}
	if name := log.findUnreadableSecret(); name != "" && !isRevealed {
		const format = "The log is withheld: it can quote Secret %s, which cannot be read. Reveal secrets to see it."
		p.addWarning(fmt.Sprintf(format, name), input.Width)
		return p
	}
	var isWithheld bool
	p.Lines, isWithheld = log.Buffer.maskLines(log.getMasker(input.Release), isRevealed)
	switch {
	case isWithheld:
		p.addNote("The lines are withheld until the release's secrets have been read.", input.Width)
	case log.Err != nil:
		p.addWarning(input.Release.Redact(formatSentence(log.Err)), input.Width)
	case log.Run == nil || (log.Buffer.IsEmpty() && !log.IsFollowing && log.Run.ExitMessage == ""):
		p.addNote("Reading…", input.Width)
	case log.Buffer.IsEmpty():
		p.addNote("No lines so far.", input.Width)
	}
	return p
}

// formatLogHeading repeats the container name, which is truncated from the title if the pod name is long.
func formatLogHeading(log *LogState) text.Line {
	target := log.Targets[log.TargetIndex]
	heading := "container " + target.Name
	if log.Run != nil && log.Run.ExitMessage != "" {
		heading = log.Run.ExitMessage
	} else if log.IsFollowing {
		heading += " · following"
	} else if log.Run != nil {
		heading += " · not following"
	}
	if target.IsInit {
		heading = "init " + heading
	}
	if log.Buffer.isTruncated || len(log.Buffer.rawLines) >= inspect.PodLogTail {
		heading += " · last " + report.FormatCount(len(log.Buffer.rawLines), "line")
	}
	if len(log.Targets) > 1 {
		heading += fmt.Sprintf(" · %d of %d", log.TargetIndex+1, len(log.Targets))
	}
	return text.Dim.Render(heading)
}
