package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/google/shlex"
)

type variables = map[string]string

// group is one of an Ansible inventory.
type group struct {
	hosts    map[string]variables
	children []string
	vars     variables
}

// groupRoles gives the roles of the groups that Kubespray and the k3s and RKE2 playbooks have.
var groupRoles = map[string]evidence.Role{
	"etcd":               evidence.EtcdRole,
	"kube_control_plane": evidence.ControlPlaneRole, "kube_master": evidence.ControlPlaneRole, "control_plane": evidence.ControlPlaneRole,
	"controlplane": evidence.ControlPlaneRole, "master": evidence.ControlPlaneRole, "server": evidence.ControlPlaneRole, "rke2_server": evidence.ControlPlaneRole,
	"kube_node": evidence.WorkerRole, "worker": evidence.WorkerRole, "node": evidence.WorkerRole, "agent": evidence.WorkerRole, "rke2_agent": evidence.WorkerRole,
}

func groupNamed(groups map[string]*group, name string) *group {
	if groups[name] == nil {
		groups[name] = &group{hosts: map[string]variables{}, vars: variables{}}
	}
	return groups[name]
}

func parseINI(text string) map[string]*group {
	groups, name, kind := map[string]*group{}, "ungrouped", ""
	for line := range strings.Lines(text) {
		words, err := shlex.Split(line)
		if err != nil {
			words = strings.Fields(line)
		}
		if len(words) == 0 || strings.HasPrefix(words[0], ";") {
			continue
		}
		switch g := groupNamed(groups, name); {
		case strings.HasPrefix(words[0], "[") && strings.HasSuffix(words[0], "]"):
			name, kind, _ = strings.Cut(strings.Trim(words[0], "[]"), ":")
		case kind == "children":
			g.children = append(g.children, words[0])
		case kind == "vars":
			key, value, _ := strings.Cut(strings.Join(words, ""), "=")
			g.vars[key] = value
		default:
			g.hosts[words[0]] = variables{}
			for _, word := range words[1:] {
				key, value, _ := strings.Cut(word, "=")
				g.hosts[words[0]][key] = value
			}
		}
	}
	return groups
}

type yamlGroup struct {
	Hosts    map[string]map[string]any
	Children map[string]yamlGroup
	Vars     map[string]any
}

func flatten(tree map[string]yamlGroup, groups map[string]*group) map[string]*group {
	asText := func(values map[string]any) variables {
		texts := variables{}
		for key, value := range values {
			texts[key] = fmt.Sprint(value)
		}
		return texts
	}
	for name, branch := range tree {
		g := groupNamed(groups, name)
		maps.Copy(g.vars, asText(branch.Vars))
		for host, vars := range branch.Hosts {
			g.hosts[host] = asText(vars)
		}
		g.children = slices.AppendSeq(g.children, maps.Keys(branch.Children))
		flatten(branch.Children, groups)
	}
	return groups
}

// members returns the hosts of a group and of the groups below it.
func members(groups map[string]*group, name string, seen map[string]bool) (hosts []string) {
	if g := groups[name]; g != nil && !seen[name] {
		seen[name], hosts = true, slices.Collect(maps.Keys(g.hosts))
		for _, child := range g.children {
			hosts = append(hosts, members(groups, child, seen)...)
		}
	}
	return hosts
}

// fromGroups gives the control planes the etcd role too, where no group has it.
func fromGroups(groups map[string]*group) (machines []Machine, err error) {
	roles, shared, own := map[string][]evidence.Role{}, map[string]variables{}, map[string]variables{}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		for _, host := range members(groups, name, map[string]bool{}) {
			if shared[host] == nil {
				shared[host], own[host] = maps.Clone(groupNamed(groups, "all").vars), variables{}
			}
			if maps.Copy(own[host], groups[name].hosts[host]); name != "all" {
				maps.Copy(shared[host], groups[name].vars)
			}
			role := groupRoles[strings.TrimSuffix(strings.ReplaceAll(name, "-", "_"), "s")]
			if role == evidence.ControlPlaneRole && groups["etcd"] == nil {
				roles[host] = append(roles[host], evidence.EtcdRole)
			}
			if role != "" {
				roles[host] = append(roles[host], role)
			}
		}
	}
	for _, host := range slices.Sorted(maps.Keys(roles)) {
		vars := shared[host]
		maps.Copy(vars, own[host])
		names, err := expandRange(cmp.Or(vars["ansible_host"], vars["ansible_ssh_host"], host))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			to := destination(cmp.Or(vars["ansible_user"], vars["ansible_ssh_user"]), name, cmp.Or(vars["ansible_port"], vars["ansible_ssh_port"]))
			if strings.Contains(to, "{{") {
				return nil, fmt.Errorf("%s is set by a template, %s, which only Ansible can fill in", host, to)
			}
			machines = append(machines, Machine{to, vars["ansible_ssh_private_key_file"], slices.Compact(slices.Sorted(slices.Values(roles[host])))})
		}
	}
	return machines, nil
}

// expandRange turns node[01:03] into its three names.
func expandRange(pattern string) (names []string, err error) {
	parts := regexp.MustCompile(`^(.*)\[(\d{1,3}):(\d{1,3})\](.*)$`).FindStringSubmatch(pattern)
	if parts == nil && strings.Contains(pattern, "[") {
		return nil, fmt.Errorf("%s: only a range of numbers, as in node[01:12], can be read", pattern)
	} else if parts == nil {
		return []string{pattern}, nil
	}
	first, _ := strconv.Atoi(parts[2])
	last, _ := strconv.Atoi(parts[3])
	for n := first; n <= last; n++ {
		names = append(names, fmt.Sprintf("%s%0*d%s", parts[1], len(parts[2]), n, parts[4]))
	}
	return names, nil
}
