package clusterstate

import (
	"errors"
	"strings"
	"time"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/ui/text"
)

func (e *entry) formatState() text.Line {
	var line text.Line
	switch origin := e.connection.Origin; {
	case origin == clusterset.OriginUnreachable:
		return text.Critical.Render("✖ not connected ")
	case origin == clusterset.OriginDemo:
		return text.Info.Render("○ recording ")
	case origin == clusterset.OriginFile:
		return text.Info.Render("○ file ")
	case e.hasFailed() && e.describeStaleness() != "":
		line = text.Critical.Render("✖ " + e.describeStaleness() + " ")
	case e.hasFailed():
		line = text.Critical.Render("✖ not connected ")
	case e.isLoading():
		line = text.Dim.Render("◌ loading ")
	case e.status.PolledResource != "":
		line = text.Warning.Render("○ polling ")
	default:
		line = text.Success.Render("● live ")
	}
	if e.connection.ReadOnly {
		line = text.Join(text.Warning.Render("read-only  "), line)
	}
	return line
}

// describeStaleness returns the time since which loaded data is outdated, or "".
func (e *entry) describeStaleness() string {
	if !e.isLoaded() || e.status.Since.IsZero() {
		return ""
	}
	return "stale since " + e.status.Since.UTC().Format(time.TimeOnly) + " UTC"
}

func (e *entry) describeLimitation() string {
	switch status := e.status; {
	case len(status.DeniedReasons) > 0 && !e.hasFailed():
		return status.DeniedReasons[0]
	case status.PolledResource != "":
		return "no permission to watch " + status.PolledResource + ", so they are listed every 3s"
	case status.UsesFallback:
		return "no permission to list helmreleases in all namespaces"
	case status.WorkloadsDeniedReason != "":
		return "pods are not counted: " + status.WorkloadsDeniedReason
	case e.connection.Origin == clusterset.OriginDemo:
		return "times shifted; make sandbox is live"
	default:
		return ""
	}
}

// describeError returns the connection error, with command-line flags replaced by the equivalent keys.
func (e *entry) describeError(keyMap *keys.Map) string {
	err := e.status.Err
	message := strings.NewReplacer(
		"with --context", "with "+keyMap.GetKey(keys.Context),
		"with -n", "with "+keyMap.GetKey(keys.Namespace),
	).Replace(err.Error())
	if errors.Is(err, clusterset.ErrLogin) {
		loginText := clusterset.ErrLogin.Error()
		message = strings.Replace(message, loginText, loginText+" with "+keyMap.GetKey(keys.Login), 1)
	}
	return message + ". hrtop keeps trying."
}

// summarizeError returns the connection error for a single line. The most important part is first, because the
// line can be truncated.
func (e *entry) summarizeError(keyMap *keys.Map) string {
	message := e.status.Err.Error()
	if errors.Is(e.status.Err, clusterset.ErrLogin) {
		message = "needs a login (" + keyMap.GetKey(keys.Login) + "): " + message
	}
	if staleness := e.describeStaleness(); staleness != "" {
		message = staleness + ": " + message
	}
	return message
}
