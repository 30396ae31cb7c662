package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/falterlab/falter/report"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "collect [PATH...|-] --out FILE",
		Short: "Save the evidence as a redacted bundle, which diagnose reads",
		Long: `Gather what "falter diagnose" would, and save it as a tar.gz to send to whoever helps you.

Keys, tokens and passwords are taken out. Host names, addresses, firewall rules and the log
lines that matter stay in. To read it first: tar -xzOf FILE`,
		Example: "  falter collect provisioning.log --ssh root@cp1 --ssh root@worker1 --out case.tar.gz",
	}
	gather := addGatherFlags(cmd)
	addPlanFlags(cmd)
	out := cmd.Flags().String("out", "", "the bundle to write, such as case.tar.gz; - for standard output")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		write := func(w io.Writer) error {
			bundle, err := gather(args)
			if err != nil {
				return err
			}
			for _, skip := range bundle.Skipped {
				cmd.PrintErrln(report.Visible("Skipped " + skip.Source + ": " + skip.Reason))
			}
			return bundle.WriteFile(w, release())
		}
		if *out == "-" {
			if term.IsTerminal(int(os.Stdout.Fd())) {
				return errors.New("a bundle is binary: redirect standard output, or name a file with --out")
			}
			return write(cmd.OutOrStdout())
		}
		if err := replaceBundle(*out, write); err != nil {
			return err
		}
		cmd.PrintErrln("Wrote " + report.Visible(*out) + ", with keys, tokens and passwords taken out.")
		return nil
	}
	return cmd
})

// replaceBundle gives path, all at once and for its owner only, what write writes. It finds out
// before calling write whether it can, and overwrites nothing but a bundle or an empty file.
func replaceBundle(path string, write func(io.Writer) error) error {
	if path == "" {
		return errors.New("--out needs a file name")
	}
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0) {
		if old, _ := bundleAt(path); old == nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s exists and is not a bundle: give --out another name", path)
		}
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".falter-bundle-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
