// Package plan reads what `falter check` is to check: a profile, and an inventory of machines with their roles.
package plan

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/internal/spelling"
	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed profiles/*.yaml
var profiles embed.FS

// Profiles names those that are built in.
func Profiles() []string { return []string{"kubeadm", "rke", "rke2", "k3s"} }

// LoadProfile returns a built-in profile, or reads a file that adds ports to one and replaces its thresholds.
func LoadProfile(name string) (evidence.Profile, error) {
	var profile evidence.Profile
	if slices.Contains(Profiles(), name) {
		text, _ := profiles.ReadFile("profiles/" + name + ".yaml") // it is embedded
		return profile, decodeProfile(text, &profile)
	}
	text, err := readText(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, "./") {
		return profile, spelling.Unknown("profile", name, Profiles())
	} else if err != nil {
		return profile, err
	}
	var own evidence.Profile
	if err := decodeProfile(text, &own); err != nil {
		return profile, fmt.Errorf("%s: %w", name, err)
	}
	if !slices.Contains(Profiles(), own.Base) {
		return profile, fmt.Errorf("%s: base must be one of %s", name, strings.Join(Profiles(), ", "))
	}
	profile, err = LoadProfile(own.Base)
	profile.Ports = append(profile.Ports, own.Ports...)
	profile.EtcdFolder, profile.SyncMillis = cmp.Or(own.EtcdFolder, profile.EtcdFolder), cmp.Or(own.SyncMillis, profile.SyncMillis)
	for role, size := range own.Minimum {
		base := profile.Minimum[role]
		profile.Minimum[role] = evidence.Size{CPUs: cmp.Or(size.CPUs, base.CPUs), MemoryMiB: cmp.Or(size.MemoryMiB, base.MemoryMiB), DiskMiB: cmp.Or(size.DiskMiB, base.DiskMiB)}
	}
	return profile, err
}

func decodeProfile(text []byte, profile *evidence.Profile) error {
	if err := yaml.UnmarshalWithOptions(text, profile, yaml.Strict()); err != nil {
		return errors.New(yaml.FormatError(err, false, false))
	}
	roles := slices.Collect(maps.Keys(profile.Minimum))
	for i := range profile.Ports {
		port := &profile.Ports[i]
		port.Protocol, port.For = strings.ToLower(cmp.Or(port.Protocol, "tcp")), cmp.Or(port.For, "a port of the profile")
		if roles = slices.Concat(roles, port.From, port.To); port.Port == 0 || port.Protocol != "tcp" && port.Protocol != "udp" {
			return fmt.Errorf("port %d of the list needs a number, and the protocol tcp or udp", i+1)
		}
	}
	return checkRoles(roles)
}

func checkRoles(roles []evidence.Role) error {
	for _, role := range roles {
		if !slices.Contains(evidence.Roles(), role) {
			return spelling.Unknown("role", string(role), []string{"etcd", "controlplane", "worker"})
		}
	}
	return nil
}

const maxFileSize = 4 << 20

// readText returns a file as UTF-8, with Unix line ends.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())), maxFileSize+1))
	switch {
	case len(text) > maxFileSize:
		err = fmt.Errorf("%s has more than %d MiB", path, maxFileSize>>20)
	case bytes.IndexByte(text, 0) >= 0:
		err = fmt.Errorf("%s is not text: save it as UTF-8", path)
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
