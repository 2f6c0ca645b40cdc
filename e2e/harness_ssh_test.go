package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/e2e/proxy"
	"hrtop/e2e/term"
)

const sshdPath = "/usr/sbin/sshd"

// openOverSSH runs hrtop through a private sshd and a TCP proxy. It writes the process ID to $HOME/pid.
func (h *hrtop) openOverSSH(args ...string) (*screen, *proxy.TCP) {
	t := h.t
	t.Helper()
	if _, err := os.Stat(sshdPath); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs OpenSSH's server: install openssh-server")
	}
	dir := t.TempDir()
	for _, key := range []string{"host", "user"} {
		requireNoError(
			t,
			exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).Run(),
		)
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	requireNoError(t, err)
	for name, content := range map[string]string{
		"known_hosts": "sandbox " + string(hostKey),
		"start": fmt.Sprintf("cd '%s' && echo $$ > pid && exec env -i TERM=\"$TERM\" LANG=C.UTF-8 '%s' '%s' %s\n",
			h.homeDirectory, strings.Join(h.env, "' '"), h.getBinaryPath(), strings.Join(args, " ")),
		"sshd_config": fmt.Sprintf(`HostKey %s/host
AuthorizedKeysFile %[1]s/user.pub
AuthenticationMethods publickey
StrictModes no
PermitUserRC no
DisableForwarding yes
SetEnv HOME=%[1]s
ForceCommand exec sh %[1]s/start
`, dir),
		"ssh_config": fmt.Sprintf(`IdentityFile %s/user
IdentitiesOnly yes
IdentityAgent none
HostKeyAlias sandbox
UserKnownHostsFile %[1]s/known_hosts
BatchMode yes
`, dir),
	} {
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}

	tcpProxy, err := proxy.NewTCP(serveSSHOnce(t, filepath.Join(dir, "sshd_config")))
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, tcpProxy.Close()) })
	host, port, err := net.SplitHostPort(tcpProxy.Addr())
	requireNoError(t, err)
	return h.openProgram(
		term.Options{Path: "ssh", Args: []string{"-t", "-F", filepath.Join(dir, "ssh_config"), "-p", port, host}},
	), tcpProxy
}

// serveSSHOnce passes one connection to sshd in inetd mode, so that the port can be ephemeral.
func serveSSHOnce(t *testing.T, config string) (address string) {
	t.Helper()
	if os.Geteuid() == 0 {
		// sshd running as root requires its privilege separation directory.
		requireNoError(t, os.MkdirAll("/run/sshd", 0o755))
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	requireNoError(t, err)
	served := make(chan error, 1)
	go func() { served <- runSSHD(t, listener, config) }()
	t.Cleanup(func() {
		requireNoError(t, listener.Close())
		if err := <-served; t.Failed() {
			t.Log(err)
		}
	})
	return listener.Addr().String()
}

func runSSHD(t *testing.T, listener *net.TCPListener, config string) error {
	connection, err := listener.AcceptTCP()
	if err != nil {
		return err
	}
	socket, err := connection.File()
	if err := errors.Join(err, connection.Close()); err != nil {
		return err
	}
	sshd := exec.CommandContext(t.Context(), sshdPath, "-i", "-f", config, "-E", config+".log")
	sshd.Stdin, sshd.Stdout = socket, socket
	err = errors.Join(sshd.Run(), socket.Close())
	log, readErr := os.ReadFile(config + ".log")
	return errors.Join(err, readErr, fmt.Errorf("sshd log: %s", log))
}
