package plan

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/goccy/go-yaml"
)

// Machine is one entry of an inventory.
type Machine struct {
	// Destination is [USER@]HOST[:PORT].
	Destination string
	// IdentityFile is its own SSH key, if it has one.
	IdentityFile string
	Roles        []evidence.Role
}

// ParseRoles reads HOST=ROLE,ROLE.
func ParseRoles(text string) (string, []evidence.Role, error) {
	host, list, ok := strings.Cut(text, "=")
	if !ok || host == "" {
		return "", nil, fmt.Errorf("%q is not HOST=ROLE,ROLE", text)
	}
	var roles []evidence.Role
	for role := range strings.SplitSeq(list, ",") {
		roles = append(roles, evidence.Role(role))
	}
	return host, roles, checkRoles(roles)
}

// LoadInventory reads a list of nodes as in RKE's cluster.yml, or an Ansible inventory in INI or YAML.
func LoadInventory(path string) (machines []Machine, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	switch {
	case regexp.MustCompile(`(?m)^\s*\[[\w:.-]+\]\s*([#;].*)?$`).Match(text):
		machines, err = fromGroups(parseINI(string(text)))
	case regexp.MustCompile(`(?m)^nodes:\s*(#.*\s*)*(-|\[)`).Match(text):
		machines, err = fromNodeList(text)
	default:
		var groups map[string]yamlGroup
		if err = yaml.Unmarshal(text, &groups); err == nil {
			machines, err = fromGroups(flatten(groups, map[string]*group{}))
		}
	}
	if err == nil && len(machines) == 0 {
		err = errors.New("it gives no machine a role: list nodes with address and role, or use Ansible groups such as kube_control_plane, etcd and kube_node")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
	}
	return machines, nil
}

func fromNodeList(text []byte) (machines []Machine, err error) {
	type node struct {
		Address, User, Port string
		Role, Roles         []evidence.Role
		Key                 string `yaml:"ssh_key_path"`
	}
	var file struct {
		Nodes []node
		Key   string `yaml:"ssh_key_path"`
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	for i, n := range file.Nodes {
		roles := append(n.Role, n.Roles...)
		if err := checkRoles(roles); err != nil || n.Address == "" || roles == nil {
			return nil, fmt.Errorf("node %d: %w", i+1, cmp.Or(err, errors.New("it needs an address and a role")))
		}
		machines = append(machines, Machine{destination(n.User, n.Address, n.Port), cmp.Or(n.Key, file.Key), roles})
	}
	return machines, nil
}

func destination(user, host, port string) string {
	if port != "" && port != "22" {
		host = net.JoinHostPort(host, port)
	}
	return strings.TrimPrefix(user+"@"+host, "@")
}
