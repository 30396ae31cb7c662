//go:build linux

// Package e2e_test runs real labs. It needs root, and what `make setup` builds.
package e2e_test

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/scenarios"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestLabs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Labs")
}

// falter is the binary under test.
var falter = cmp.Or(os.Getenv("FALTER"), "../bin/falter")

// extended marks the specs that `make e2e` runs and `make test` leaves out.
const extended = "extended"

func newHarness(options harness.Options) *harness.Harness {
	GinkgoHelper()
	options.Falter, options.Progress = falter, GinkgoWriter
	h, err := harness.New(options)
	Expect(err).NotTo(HaveOccurred())
	return h
}

func named(name string) *scenarios.Scenario {
	GinkgoHelper()
	s, err := scenarios.Named(name)
	Expect(err).NotTo(HaveOccurred())
	return s
}

func written(text string) *scenarios.Scenario {
	GinkgoHelper()
	s, err := scenarios.Read(strings.NewReader(text), "scenario.yaml", nil)
	Expect(err).NotTo(HaveOccurred())
	return s
}

// up builds a lab that stands until the spec ends.
func up(ctx SpecContext, options harness.Options, s *scenarios.Scenario, bare bool) *harness.Lab {
	GinkgoHelper()
	lab, err := newHarness(options).Up(ctx, s, harness.UpOptions{Bare: bare})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(lab.Down)
	return lab
}
