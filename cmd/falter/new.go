package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/scenarios"
	"github.com/spf13/cobra"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new NAME",
		Short:   "Write a scenario file to start from",
		Example: "  falter new my-failure\n  falter new ticket-4711 --from case.tar.gz",
		Args:    cobra.ExactArgs(1),
	}
	from := cmd.Flags().String("from", "", "replay the incident in this `BUNDLE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, name := filepath.Split(strings.TrimSuffix(args[0], ".yaml"))
		text := scenarios.Scaffold(name)
		if _, err := scenarios.Read(strings.NewReader(text), "NAME", nil); err != nil {
			return fmt.Errorf("%q is no name for a scenario: use lower-case letters, digits and dashes", name)
		}
		path, files := filepath.Join(dir, name+".yaml"), map[string][]byte{}
		if *from != "" {
			bundle, err := bundleAt(*from)
			if err != nil || bundle == nil {
				return fmt.Errorf("%s: %w", *from, cmp.Or(err, errors.New("there is no such bundle: make one with `falter collect`")))
			}
			var copied bytes.Buffer
			if err := bundle.WriteFile(&copied, release()); err != nil {
				return err
			}
			text, files[filepath.Join(dir, name+".tar.gz")] = scenarios.ScaffoldReplay(name, name+".tar.gz", detectors.Diagnose(bundle)), copied.Bytes()
		}
		files[path] = []byte(text)
		for file := range files {
			if _, err := os.Lstat(file); err == nil {
				return fmt.Errorf("%s exists: choose another name", file)
			}
		}
		schema, err := scenarios.SchemaJSON()
		if err != nil {
			return err
		}
		files[filepath.Join(dir, scenarios.SchemaFile)] = schema
		for file, data := range files {
			if err := os.WriteFile(file, data, 0o644); err != nil {
				return err
			}
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Try it:\n\n  falter run %s\n", path, shellescape.Quote(path))
		return err
	}
	return cmd
})
