package kube

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hrtop/model"
)

// Deployment is the part of a Deployment that describes helm-controller.
type Deployment struct {
	Meta model.Meta `json:"metadata"`
	Spec struct {
		Replicas *int `json:"replicas"`
		Template struct {
			Spec struct {
				Containers []container `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		Replicas   int              `json:"availableReplicas"`
		Conditions model.Conditions `json:"conditions"`
	} `json:"status"`
}

type container struct {
	Name    string   `json:"name"`
	Image   string   `json:"image"`
	Command []string `json:"command"`
	Args    []string `json:"args"`
}

// ToController parses helm-controller's version and flags. It returns nil for any other Deployment.
func (d *Deployment) ToController() *model.Controller {
	containers := d.Spec.Template.Spec.Containers
	i := slices.IndexFunc(containers,
		func(c container) bool { return c.Name == "manager" || c.Name == model.WriterFlux })
	label, value, _ := strings.Cut(model.ControllerSelector, "=")
	if i < 0 || d.Meta.Labels[label] != value {
		return nil
	}
	controller := &model.Controller{
		Key: d.Meta.Key(), Version: parseImageVersion(containers[i].Image),
		ScaledToZero: d.Spec.Replicas != nil && *d.Spec.Replicas == 0,
		Unavailable:  d.Status.Replicas == 0 && d.Status.Conditions.Get("Available").IsFalse(),
	}
	parseControllerFlags(controller, slices.Concat(containers[i].Command, containers[i].Args))
	return controller
}

// parseImageVersion returns 0 unless the image is named helm-controller, since a vendor's rebuild may use other version
// numbers.
func parseImageVersion(image string) model.Version {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	var major, minor int
	_, err := fmt.Sscanf(strings.TrimPrefix(tag, "v"), "%d.%d", &major, &minor)
	if err != nil || name != model.WriterFlux || major > 1 {
		return 0
	}
	return model.NewVersion(major, minor)
}

func parseControllerFlags(controller *model.Controller, arguments []string) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&controller.Selector, "watch-label-selector", "", "")
	flags.BoolVar(&controller.NoCrossNamespace, "no-cross-namespace-refs", false, "")
	allNamespaces := flags.Bool("watch-all-namespaces", true, "")
	gates := flags.StringArray("feature-gates", nil, "")
	// The kubelet expands $(NAME), so the value of such an argument is unknown. A variable within a URL is ignored.
	controller.FlagsUnknown = flags.Parse(arguments) != nil ||
		slices.ContainsFunc(arguments, func(argument string) bool {
			return strings.Contains(argument, "$") && !strings.Contains(argument, "://")
		})
	controller.OwnNamespaceOnly = !*allNamespaces
	featureGates, err := parseFeatureGates(*gates)
	controller.FlagsUnknown = controller.FlagsUnknown || err != nil
	controller.CancelsHealthCheck = featureGates["CancelHealthCheckOnNewRevision"]
	controller.RetriesByDefault = featureGates["DefaultToRetryOnFailure"]
	controller.Helm3Defaults = featureGates["UseHelm3Defaults"]
	controller.IgnoresChartDigest = featureGates["DisableChartDigestTracking"]
	controller.AllowsDNSLookups = featureGates["AllowDNSLookups"]
}

// parseFeatureGates reads the values of --feature-gates as component-base's MapStringBool does for the controller.
func parseFeatureGates(flagValues []string) (map[string]bool, error) {
	featureGates := map[string]bool{}
	for entry := range strings.SplitSeq(strings.Join(flagValues, ","), ",") {
		if entry == "" {
			continue
		}
		name, value, _ := strings.Cut(entry, "=")
		isEnabled, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return nil, err
		}
		featureGates[strings.TrimSpace(name)] = isEnabled
	}
	return featureGates, nil
}
