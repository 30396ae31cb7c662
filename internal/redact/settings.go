package redact

import (
	"regexp"
	"strings"
)

// secrecy is what a name says about its value.
type secrecy int

const (
	public secrecy = iota
	// ambiguous names are also words of sentences, as in "cannot fetch token: connection refused".
	ambiguous
	secret
)

// nameHints are parts of every name that secretName and ambiguousName match.
var nameHints = []string{"pass", "pwd", "secret", "token", "key", "auth", "credential", "sig", "dockerc"}

var (
	secretName = lazy(`^[\w.-]*(?:(?i:password|passwd|passphrase|[_.-](?:pass|pwd)|[\w.-](?:token|secret)|` +
		`(?:secret|access|private|api|account|certificate|encryption|license|auth)[_.-]?key(?:[_-]?(?:data|id))?|` +
		`key-data|[_-]credentials?|-signature|dockerconfigjson|dockercfg)|_KEY|_AUTH|(?:PASSWORD|SECRET|TOKEN)_[A-Z0-9_]+)$`)
	ambiguousName = lazy(`(?i)^(?:token|secret|credentials?|auth|pass|sig|signature)$`)
	publicName    = lazy(`(?i)(?:initial.cluster.token|public.?key|(?:has|no|use)[_-]?(?:token|password)|_(?:file|path|ttl|name|url))$`)
	// harmlessValue matches a switch, a variable, a file, or what is already redacted.
	harmlessValue = lazy(`^(?:|(?i:true|false|yes|no|none|null|nil)[,;}\])]*|[|>][+-]?|[{\[]|\{\\*".*|\$\{?[A-Z_]+\}?|<[\w -]+>|\*+|` +
		`~?/(?:etc|var|run|home|root|opt|usr|tmp|mnt|srv|Users|\.\w+)/\S*|(?:[a-z0-9]{6}\.|K10[0-9a-f]+::)?` + Mark + `)$`)
)

func secrecyOf(name string) secrecy {
	switch {
	case len(name) < len("key") || len(name) > 100 || !containsAny(strings.ToLower(name), nameHints) || publicName().MatchString(name):
		return public
	case secretName().MatchString(name):
		return secret
	case ambiguousName().MatchString(name):
		return ambiguous
	}
	return public
}

func harmless(value string) bool { return harmlessValue().MatchString(value) }

var (
	// assignment matches what joins a name to its value: in a shell, a flag, a query,
	// YAML, TOML, JSON at any depth of escaping, a Kubernetes env entry, or XML.
	assignment = lazy(`^(?:\\*["']?(?:,?\s*\\*["']?value\\*["']?:[ \t]*|[ \t]*(?:=>|[:=])[ \t]*(?:[|>][+-]?\n\s*)?|,[ \t]*\\*["'])|>|[ \t]+)`)
	quoted     = lazy(`^(?:\\+"(.*?)(?:\\+"|$|\n)|"((?:[^"\\\n]|\\.)*)|'([^'\n]*))`)
	toSpace    = lazy(`^([^\s\x00]*[^\s\x00"'\\])`)
	toQuote    = lazy(`^([^"'\n]*[^"'\n\\])`)
	toTag      = lazy(`^([^<\n]*)</`)
	toNextPair = lazy(`^([^\s&"'\\]*)`)
	toLineEnd  = lazy(`^(.*?)(?:\s+[\w.-]+[=:]|\s+--|[\r\n\x00]|$)`)
	// errorCode matches such as "ExpiredToken", which a sentence follows.
	errorCode = lazy(`^(?:[A-Z][A-Za-z]+)(?:Token|Secret|Key)$`)
	// sentenceWord follows a flag that a message only mentions.
	sentenceWord = lazy(`^(?:-.*|to|or|and|is|was|must|flag|option|for|with|when|if|in|not|cannot|can)$`)
)

// settings removes each value whose name says that it is secret.
func (r *redactor) settings(text string) string {
	var out strings.Builder
	done := 0
	for from, to := range runs(text, isNameByte) {
		if from < done || secrecyOf(text[from:to]) == public {
			continue
		}
		joint := assignment().FindString(text[to:])
		at := to + len(joint)
		s := setting{before: text[:from], name: text[from:to], joint: joint, rest: text[at:]}
		if start, end := s.secretSpan(); start < end {
			out.WriteString(text[done:at+start] + r.hide(s.rest[start:end]))
			done = at + end
		}
	}
	return out.String() + text[done:]
}

func isNameByte(c byte) bool {
	return isTokenByte(c) || 'A' <= c && c <= 'Z' || c == '_' || c == '.' || c == '-'
}

// setting is a name and the text around it.
type setting struct{ before, name, joint, rest string }

// secretSpan gives the part of rest that is a secret, which is empty if none is.
func (s setting) secretSpan() (start, end int) {
	secrecy, joint := secrecyOf(s.name), strings.TrimSpace(s.joint)
	isFlag := strings.HasPrefix(s.name, "-")
	if s.joint == "" || strings.Contains(joint, ",") && !strings.Contains(joint, "value") && !isFlag {
		return 0, 0
	}
	extent := s.extent(joint)
	at := extent.FindStringSubmatchIndex(s.rest)
	for i := 2; i < len(at); i += 2 {
		if at[i] >= 0 {
			start, end = at[i], at[i+1]
		}
	}
	value := s.rest[start:end]
	var sure bool
	switch {
	case joint == "" && isFlag:
		sure = !sentenceWord().MatchString(value)
	case joint == "":
		// `password "x"`, or a netrc's `password x1y2z3w4`; but not `secret "name" not found`.
		isPassword := strings.HasSuffix(strings.ToLower(s.name), "password")
		sure = isPassword && (extent == quoted() || random(value)) ||
			strings.EqualFold(s.name, "token") && random(value) && !objectName().MatchString(value) && !strings.ContainsAny(value, ":=")
	case joint == ":" && extent != quoted() && (errorCode().MatchString(s.name) && s.joint != joint || secrecy == ambiguous && extent == toSpace()):
		word, _, _ := strings.Cut(value, " ")
		sure = random(word) && !strings.HasSuffix(word, ":")
	default:
		sure = true
	}
	if !sure || harmless(value) {
		return 0, 0
	}
	return start, end
}

// extent gives the pattern that finds where the value ends.
func (s setting) extent(joint string) *regexp.Regexp {
	lead := strings.TrimRight(s.before, " \t-")
	startsLine := lead == "" || strings.HasSuffix(lead, "\n") || strings.HasSuffix(lead, "\x00")
	endsIn := func(text, chars string) bool { return text != "" && strings.Contains(chars, text[len(text)-1:]) }
	switch {
	case joint == ">":
		return toTag()
	case endsIn(joint, `"'`):
		return toQuote()
	case quoted().MatchString(s.rest):
		return quoted()
	case joint == "=" && endsIn(s.before, `"'`):
		return toQuote()
	case joint == "=" && endsIn(s.before, "?&"):
		return toNextPair()
	case startsLine && joint != "" && !strings.HasPrefix(s.name, "-"):
		return toLineEnd()
	}
	return toSpace()
}
