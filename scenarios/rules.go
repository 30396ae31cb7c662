package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/internal/spelling"
)

// checkRules checks what the schema cannot state.
func (d *document) checkRules(s *Scenario) error {
	if (s.Fidelity == Replayed) != (s.Replay != nil) {
		return d.errorAt(".fidelity", errors.New("the fidelity is replayed when, and only when, replay is given"))
	}
	if s.Replay != nil {
		return d.checkReplay(s)
	}
	if err := d.checkNodes(s.Cluster); err != nil {
		return err
	}
	if s.Cloud != nil && (s.Cloud.Provider == "vsphere") != (len(s.Cloud.Groups) == 0) {
		return d.errorAt(".cloud", errors.New("gcp and aws need groups, and vsphere has none"))
	}
	for i, fault := range s.Faults {
		if _, ok := fault.Fault.(faults.InCloud); ok && (s.Cloud == nil || s.Cloud.Groups == nil || fault.When == BeforeBoot) {
			return d.errorAt(fmt.Sprintf(".faults[%d]", i), fmt.Errorf("%s needs a cloud with groups, and a moment after the boot", fault.Kind))
		}
		if validator, ok := fault.Fault.(faults.Validator); ok {
			if err := validator.Validate(); err != nil {
				return d.errorAt(fmt.Sprintf(".faults[%d].%s", i, fault.Kind), fmt.Errorf("%s: %w", fault.Kind, err))
			}
		}
	}
	return nil
}

func (d *document) checkNodes(c Cluster) error {
	if c.Listed != nil && d.lines[".cluster.controlPlanes"]+d.lines[".cluster.workers"] > 0 {
		return d.errorAt(".cluster.nodes", errors.New("give nodes, or controlPlanes and workers, not both"))
	}
	names := []string{faults.Operator}
	for i, node := range c.Nodes() {
		if slices.Contains(names, node.Name) {
			return d.errorAt(fmt.Sprintf(".cluster.nodes[%d]", i), fmt.Errorf("another node is named %q", node.Name))
		}
		names = append(names, node.Name)
	}
	for _, mention := range d.nodeNames {
		if !slices.Contains(names, mention.word) {
			return d.errorAt(mention.path, spelling.Unknown("node", mention.word, names))
		}
	}
	return nil
}

func (d *document) checkReplay(s *Scenario) error {
	for _, key := range []string{"cluster", "cloud", "faults", "stalls", "mended", "withhold"} {
		if d.lines["."+key] > 0 {
			return d.errorAt("."+key, fmt.Errorf("a replayed scenario builds no lab, so it has no %s", key))
		}
	}
	for _, name := range slices.Concat(s.Replay.Broken, s.Replay.Mended) {
		if !fs.ValidPath(path.Clean(name)) {
			return d.errorAt(".replay", fmt.Errorf("%s must be in the scenario file's folder or below it", name))
		}
		if info, err := fs.Stat(s.Folder, path.Clean(name)); err != nil || !info.Mode().IsRegular() {
			return d.errorAt(".replay", fmt.Errorf("there is no file %s beside the scenario", name))
		}
	}
	return nil
}
