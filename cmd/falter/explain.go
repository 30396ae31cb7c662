package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/internal/spelling"
	"github.com/falterlab/falter/report"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "explain [ID]",
		Short:             "Explain a cause or a symptom, or list them all",
		Example:           "  falter explain etcd-slow-disk",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeTopic,
	}
	format := addOutputFlag(cmd, report.Text, report.Markdown, report.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return report.WriteTopics(cmd.OutOrStdout(), *format)
		}
		id := strings.ToLower(args[0])
		topic, found := report.FindTopic(id)
		if !found {
			return fmt.Errorf("no cause or symptom is named %q; %s", args[0], suggestTopics(id))
		}
		return report.WriteTopic(cmd.OutOrStdout(), *format, topic)
	}
	return cmd
})

// suggestTopics names the ids that hold what was typed or, if none does, the nearest spelling.
func suggestTopics(typed string) string {
	var all, holding []string
	for _, topic := range report.Topics() {
		all = append(all, topic.ID)
		if len(typed) > 2 && strings.Contains(topic.ID, typed) {
			holding = append(holding, topic.ID)
		}
	}
	if nearest := spelling.Nearest(typed, all); holding == nil && nearest != "" {
		holding = []string{nearest}
	}
	if holding == nil {
		return "`falter explain` lists them"
	}
	return "did you mean " + strings.Join(holding, " or ") + "?"
}

func completeTopic(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	for _, topic := range report.Topics() {
		if len(args) == 0 && strings.HasPrefix(topic.ID, typed) {
			ids = append(ids, cobra.CompletionWithDesc(topic.ID, topic.Title))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
