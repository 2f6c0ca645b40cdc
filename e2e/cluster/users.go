package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// userPoolSize users are created at startup, because the API server reads its token file only once.
const userPoolSize = 256

// ContextName names the only context of every kubeconfig written here.
const ContextName = "sandbox"

// User is an identity with a static token.
type User struct {
	Name, Token string
}

// Access describes a kubeconfig. The zero value is Admin, connected directly to the API server, with no default
// namespace.
type Access struct {
	User      User
	Server    string
	Namespace string
}

// Rule is one RBAC rule.
type Rule struct {
	APIGroups []string `json:"apiGroups"`
	Resources []string `json:"resources"`
	Verbs     []string `json:"verbs"`
}

// Rules that tests often combine.
var (
	ReadFlux     = Rule{fluxGroups, []string{"*"}, readVerbs}
	PatchFlux    = Rule{fluxGroups, []string{"*"}, []string{"patch"}}
	ReadSecrets  = Rule{[]string{""}, []string{"secrets"}, readVerbs}
	WriteSecrets = Rule{[]string{""}, []string{"secrets"}, []string{"create", "update", "patch", "delete"}}

	fluxGroups = []string{HelmRelease.Group, HelmChart.Group}
	readVerbs  = []string{"get", "list", "watch"}
)

// createUsers returns the API server's token file.
func (c *Cluster) createUsers() []byte {
	c.Admin = User{Name: "admin", Token: rand.Text()}
	file := fmt.Appendf(nil, "%s,admin,admin,system:masters\n", c.Admin.Token)
	for i := range userPoolSize {
		user := User{Name: "user-" + strconv.Itoa(i), Token: rand.Text()}
		c.users = append(c.users, user)
		file = fmt.Appendf(file, "%s,%s,%[2]s\n", user.Token, user.Name)
	}
	return file
}

// NewUser returns an unused user without permissions.
func (c *Cluster) NewUser() (User, error) {
	userCount := int(c.allocatedUserCount.Add(1))
	if userCount > len(c.users) {
		return User{}, fmt.Errorf("all %d users are allocated (userPoolSize)", userPoolSize)
	}
	return c.users[userCount-1], nil
}

// GrantRules replaces the RBAC rules of user in namespace, or cluster-wide if namespace is empty.
func (c *Cluster) GrantRules(ctx context.Context, user, namespace string, rules ...Rule) error {
	kind := Role
	if namespace == "" {
		kind = ClusterRole
	}
	return c.Apply(ctx, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]s
metadata: {name: %[2]q, namespace: %[3]q}
rules: %[4]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: {name: %[2]q, namespace: %[3]q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[2]q}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[2]q}]
`, kind.Name, user, namespace, toInlineJSON(rules)))
}

// BindClusterRole gives the named user a ClusterRole in a namespace, or in the whole cluster if namespace is empty.
func (c *Cluster) BindClusterRole(ctx context.Context, user, namespace, clusterRole string) error {
	kind := Role
	if namespace == "" {
		kind = ClusterRole
	}
	return c.Apply(ctx, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: {name: %[2]s-%[4]s, namespace: %[3]q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[4]q}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[2]q}]
`, kind.Name, user, namespace, clusterRole))
}

// WriteKubeconfig writes a kubeconfig with a single context for access.
func (c *Cluster) WriteKubeconfig(path string, access Access) error {
	if access.User == (User{}) {
		access.User = c.Admin
	}
	if access.Server == "" {
		access.Server = c.Server
	}
	config := api.NewConfig()
	config.Clusters[ContextName] = &api.Cluster{Server: access.Server, CertificateAuthorityData: c.Certificate.Cert}
	config.AuthInfos[access.User.Name] = &api.AuthInfo{Token: access.User.Token}
	config.Contexts[ContextName] = &api.Context{
		Cluster: ContextName, AuthInfo: access.User.Name, Namespace: access.Namespace,
	}
	config.CurrentContext = ContextName
	return clientcmd.WriteToFile(*config, path)
}
