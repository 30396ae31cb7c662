// Command gendocs writes the page of every cause and symptom to the file that it is given.
package main

import (
	"bytes"
	"log"
	"os"

	"github.com/falterlab/falter/report"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gendocs FILE")
	}
	var page bytes.Buffer
	if err := report.WriteTopics(&page, report.Markdown); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], page.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
