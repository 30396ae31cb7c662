package report

import (
	"io"
	"os"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// style is the parameter of an ANSI colour code.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "1;33"
	cyan   style = "36"
)

const (
	proseWidth    = 100
	minProseWidth = 40
)

// console lays out text for a terminal or a plain file.
type console struct {
	strings.Builder
	out    io.Writer
	width  int
	colour bool
}

func newConsole(w io.Writer) *console {
	c := &console{out: w, width: proseWidth}
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return c
	}
	// Of Windows' consoles only Windows Terminal is sure to act on escape codes.
	capable := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	c.colour = capable && os.Getenv("NO_COLOR") == ""
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width >= minProseWidth {
		c.width = min(width, proseWidth)
	}
	return c
}

func (c *console) flush() error {
	_, err := io.WriteString(c.out, c.String())
	return err
}

func (c *console) paint(s style, text string) string {
	if !c.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (c *console) blank() { c.WriteByte('\n') }

// verbatim writes each line of text whole, however long.
func (c *console) verbatim(s style, indent, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		c.WriteString(indent + c.paint(s, line) + "\n")
	}
}

// prose wraps text behind prefix, and indents the lines that follow by as much.
func (c *console) prose(s style, prefix, text string) {
	if text == "" {
		return
	}
	indent := strings.Repeat(" ", utf8.RuneCountInString(prefix))
	for _, line := range wrap(text, c.width-len(indent)) {
		c.verbatim(s, prefix, line)
		prefix = indent
	}
}

// command writes a command so that it can be copied as it stands. Indenting would change a
// here-document or a quotation that spans lines, so those start at the margin.
func (c *console) command(indent, command string) {
	if command == "" {
		return
	}
	if strings.Contains(command, "\n") {
		for line := range strings.SplitSeq(command, "\n") {
			if strings.Contains(line, "<<") || strings.Count(line, "'")%2 == 1 || strings.Count(line, `"`)%2 == 1 {
				indent = ""
			}
		}
	}
	c.verbatim(cyan, indent, command)
}

// wrap breaks text at spaces, but never inside `code`, which a reader may want to copy.
func wrap(text string, width int) []string {
	paired, inCode := strings.Count(text, "`")%2 == 0, false
	var words []string
	start := 0
	for i, r := range text + " " {
		switch {
		case r == '`' && paired:
			inCode = !inCode
		case (r == ' ' || r == '\n') && !inCode:
			if i > start {
				words = append(words, strings.ReplaceAll(text[start:i], "\n", " "))
			}
			start = i + 1
		}
	}
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last])+1+utf8.RuneCountInString(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// cell is one entry of a table.
type cell struct {
	text  string
	style style
}

// table writes rows in aligned columns under their headings.
func (c *console) table(headings []string, rows [][]cell) {
	var head []cell
	for _, heading := range headings {
		head = append(head, cell{strings.ToUpper(heading), faint})
	}
	rows = append([][]cell{head}, rows...)
	widths := make([]int, len(head))
	for _, row := range rows {
		for i, entry := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(entry.text))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, entry := range row {
			line.WriteString(c.paint(entry.style, entry.text))
			line.WriteString(strings.Repeat(" ", widths[i]-utf8.RuneCountInString(entry.text)+2))
		}
		c.verbatim(plain, "", strings.TrimRight(line.String(), " "))
	}
}
