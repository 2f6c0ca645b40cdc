// hrtop finds and repairs stuck Flux HelmReleases.
package main

import (
	"io"
	"log"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"hrtop/kube/process"
	"hrtop/kube/render"
	"hrtop/ui/cli"
)

// version is set by the linker in a release build.
var version string

func main() { os.Exit(runProgram()) }

func runProgram() (exitCode int) {
	// hrtop starts its own executable as a process supervisor and as a chart renderer. In those roles these calls exit.
	process.SuperviseIfRequested()
	defer process.StopSupervisors()
	render.ServeIfChild()
	// Libraries log to standard error, which would corrupt the TUI.
	klog.SetLogger(logr.Discard())
	log.SetOutput(io.Discard)
	return cli.Main(version)
}
