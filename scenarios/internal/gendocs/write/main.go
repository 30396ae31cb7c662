// Command write puts the generated files below the parent of the current folder.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/falterlab/falter/scenarios/internal/gendocs"
)

func main() {
	for path, text := range gendocs.Files() {
		if err := os.WriteFile(filepath.Join("..", path), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
