//go:build !linux

package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func init() {
	for _, name := range []string{"run", "up", "shell", "down", "image"} {
		addCommand(func() *cobra.Command {
			return &cobra.Command{
				Use: name, Hidden: true, DisableFlagParsing: true,
				RunE: func(*cobra.Command, []string) error {
					return fmt.Errorf("%s needs Linux, since a lab's nodes share its kernel; diagnose, check and collect work here", name)
				},
			}
		})
	}
}
