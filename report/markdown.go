package report

import (
	"io"
	"strings"
)

// markdown builds CommonMark with GitHub's tables. Its methods take Markdown, except for
// fence and table; text from evidence goes through prose or code first.
type markdown struct{ strings.Builder }

func (m *markdown) flush(w io.Writer) error {
	_, err := io.WriteString(w, strings.TrimRight(m.String(), "\n")+"\n")
	return err
}

func (m *markdown) paragraph(text string) {
	if text != "" {
		m.WriteString(text + "\n\n")
	}
}

func (m *markdown) heading(level int, text string) {
	m.paragraph(strings.Repeat("#", level) + " " + text)
}

// fence writes text as it is, between more backticks than it holds in a row.
func (m *markdown) fence(language, text string) {
	if text != "" {
		ticks := strings.Repeat("`", max(3, longestTicks(text)+1))
		m.paragraph(ticks + language + "\n" + text + "\n" + ticks)
	}
}

// item writes what body writes as one entry of a list.
func (m *markdown) item(marker string, body func(*markdown)) {
	var inner markdown
	body(&inner)
	indent := strings.Repeat(" ", len(marker))
	for line := range strings.Lines(inner.String()) {
		if line != "\n" {
			m.WriteString(marker)
		}
		m.WriteString(line)
		marker = indent
	}
}

// table writes plain text in cells, unless there are no rows.
func (m *markdown) table(headings []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	m.WriteString("| " + strings.Join(headings, " | ") + " |\n" + strings.Repeat("|---", len(headings)) + "|\n")
	for _, row := range rows {
		for _, text := range row {
			m.WriteString("| " + strings.ReplaceAll(prose(text), "|", `\|`) + " ")
		}
		m.WriteString("|\n")
	}
	m.WriteByte('\n')
}

func longestTicks(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}

// code gives one line of text as a code span.
func code(text string) string {
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// span is a part of a sentence: plain, or between backticks.
type span struct {
	Text string
	Code bool
}

// spans finds the `code` in a sentence. Backticks that do not pair up are plain text.
func spans(text string) []span {
	if strings.Count(text, "`")%2 == 1 || strings.Contains(text, "``") {
		return []span{{Text: text}}
	}
	var parts []span
	for i, part := range strings.Split(text, "`") {
		parts = append(parts, span{part, i%2 == 1})
	}
	return parts
}

// prose gives a sentence in which nothing but `code` is markup. A word that a tracker
// would turn into a link or a mention becomes code, since no escape prevents that.
func prose(text string) string {
	var out strings.Builder
	parts := spans(strings.Join(strings.Fields(text), " "))
	for i, part := range parts {
		if part.Code {
			out.WriteString(code(part.Text))
			continue
		}
		if i > 0 && linkLike(strings.SplitN(part.Text, " ", 2)[0]) {
			out.WriteByte(' ') // two code spans must not touch
		}
		words := strings.Split(part.Text, " ")
		for j, word := range words {
			words[j] = escapeWord(word, i+j == 0)
		}
		out.WriteString(strings.Join(words, " "))
		if i < len(parts)-1 && strings.HasSuffix(words[len(words)-1], "`") {
			out.WriteByte(' ')
		}
	}
	return out.String()
}

func linkLike(word string) bool {
	return strings.Contains(word, "://") || strings.Contains(strings.ToLower(word), "www.") || strings.Contains(word, "@")
}

func escapeWord(word string, startsLine bool) string {
	if linkLike(word) {
		bare := strings.TrimRight(word, ".,:;")
		return code(bare) + word[len(bare):]
	}
	var out strings.Builder
	digits := len(word) - len(strings.TrimLeft(word, "0123456789"))
	for i, r := range word {
		bullet := i == 0 && strings.ContainsRune("+-=", r) || i == digits && i == len(word)-1 && strings.ContainsRune(".)", r)
		if strings.ContainsRune("\\`*_[]<>&~$#", r) || startsLine && bullet {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
