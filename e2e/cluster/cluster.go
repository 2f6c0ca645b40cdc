// Package cluster runs a real Flux cluster as plain processes on loopback: etcd, kube-apiserver,
// kube-controller-manager and Flux's source, kustomize and helm controllers, with servers for every kind of source. A
// fake kubelet writes pod statuses and events, and serves logs.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/dynamic"
)

// FluxNamespace is the controllers' RUNTIME_NAMESPACE.
const FluxNamespace = "flux-system"

// Options selects the cluster's components. The zero value starts all of them.
type Options struct {
	// NoControllers installs the Flux CRDs but starts no Flux controller.
	NoControllers bool
	// NoFlux omits the CRDs as well.
	NoFlux bool
	// Flux22 runs the helm-controller of Flux 2.2, which serves HelmRelease v2beta2.
	Flux22 bool
	// NoKustomizeController installs the Kustomization CRD but not its controller.
	NoKustomizeController bool
	// NoControllerManager omits kube-controller-manager, so workloads get no pods or status, and no garbage is
	// collected.
	NoControllerManager bool
	// NoKubelet omits the fake kubelet and provisioner. Methods that control pods or logs must not be called.
	NoKubelet bool
	// NoFlowControl disables API Priority and Fairness, which costs CPU time on every request.
	NoFlowControl bool
}

// Cluster is a running cluster. Its methods are safe for concurrent use.
type Cluster struct {
	// Dir contains the cluster's state and logs until Stop.
	Dir string
	// Tools locates the programs that the cluster runs.
	Tools Tools
	// Flux22 is Options.Flux22.
	Flux22 bool
	// Server is the API server's URL.
	Server string
	// Certificate is self-signed and valid for 127.0.0.1.
	Certificate Certificate
	// Admin is a member of system:masters.
	Admin User
	// Kubeconfig is the path of a kubeconfig for Admin.
	Kubeconfig string
	// Client authenticates as Admin.
	Client dynamic.Interface

	// A process that Options disables is nil.
	APIServer           *Process
	ControllerManager   *Process
	KustomizeController *Process
	HelmController      *Process
	SourceController    *Process

	users              []User
	allocatedUserCount atomic.Int32
	sources            *sourceServers
	kubelet            *kubelet
	getRemote          func() (*Cluster, error)

	mu       sync.Mutex
	cleanups []func() error
}

// Start starts the components that opts selects, and returns when the cluster is ready.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	tools, err := FindTools()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "hrtop-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, Tools: tools, Flux22: opts.Flux22}
	c.addCleanup(func() error { return os.RemoveAll(dir) })
	c.getRemote = sync.OnceValues(c.startRemote)
	if err := c.startComponents(ctx, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("start the cluster: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) startComponents(ctx context.Context, opts Options) error {
	if err := c.startControlPlane(ctx, opts); err != nil {
		return err
	}
	if err := c.startSourceServers(); err != nil {
		return err
	}
	if !opts.NoKubelet {
		if err := c.startKubelet(ctx); err != nil {
			return err
		}
		if err := c.startProvisioner(); err != nil {
			return err
		}
	}
	if !opts.NoFlux {
		if err := c.installFlux(ctx); err != nil {
			return err
		}
	}
	// Start kube-controller-manager after installing the CRDs, or garbage collector discovery is delayed by 30 seconds.
	if !opts.NoControllerManager {
		if err := c.startControllerManager(); err != nil {
			return err
		}
	}
	if opts.NoFlux || opts.NoControllers {
		return nil
	}
	if !opts.NoKustomizeController {
		if err := c.startKustomizeController(); err != nil {
			return err
		}
	}
	return c.startControllers(ctx)
}

// GetRemoteCluster returns a second cluster, without Flux, as a target for spec.kubeConfig. It starts on first use and
// stops with c.
func (c *Cluster) GetRemoteCluster() (*Cluster, error) { return c.getRemote() }

func (c *Cluster) startRemote() (*Cluster, error) {
	remote, err := Start(context.Background(), Options{NoFlux: true})
	if err != nil {
		return nil, err
	}
	c.addCleanup(remote.Stop)
	return remote, nil
}

// Stop terminates every process and server of the cluster and removes Dir.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.mu.Unlock()

	var errs []error
	for _, cleanup := range slices.Backward(cleanups) {
		errs = append(errs, cleanup())
	}
	return errors.Join(errs...)
}

func (c *Cluster) addCleanup(cleanup func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *Cluster) joinPath(elem ...string) string {
	return filepath.Join(append([]string{c.Dir}, elem...)...)
}

// buildEnvironment inherits only PATH and GOGC, so that no child process reads the developer's kubeconfig, Helm
// repositories, proxies or cloud credentials.
func (c *Cluster) buildEnvironment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + c.Dir,
		"TMPDIR=" + c.Dir,
		"KUBECONFIG=" + c.Kubeconfig,
		"RUNTIME_NAMESPACE=" + FluxNamespace,
		"GIT_CONFIG_NOSYSTEM=1",
		"GOGC=" + os.Getenv("GOGC"),
	}
}
