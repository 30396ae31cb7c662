package detectors

// Installers are too many to list, and their checks often name a cause outright, each in words of
// its own. A statement matches such a sentence by its sense.

const (
	// gap is the rest of a clause: any text that does not end the sentence.
	gap = `(?:[^.!;]|\.\S){0,70}?`
	// hedge marks advice, a guess or a denial, where it comes first in the sentence.
	hedge = `\b(?:if|unless|whether|may|might|maybe|perhaps|possibl[ey]|probably|likely|usually|often|either|make sure|ensur(?:e|ing)|verify(?:ing)? that|check(?:ing)? (?:that|for|your)|in case|to (?:avoid|prevent)|would (?:be|have|mean|cause|fail|need|not)|ignor(?:e|ing)|skipping)\b`
	// notAResult marks a question, a comment or a task's title.
	notAResult = `\?$|^(?:#|//|TASK \[|- name:)`
)

// statement makes the message for a cause or symptom that is stated in plain words. The sentence
// is matched without regard to case. A statement gives way to any message that is known exactly.
func statement(says, sentence string, phrases ...string) Message {
	return Message{
		Name: "statement", Phrases: phrases, Says: says, Yields: true,
		Regexp: `(?i)` + sentence,
		Unless: goesOn + `|` + notAResult + `|(?i:` + hedge + gap + `(?:` + sentence + `))`,
	}
}

// unless rules more records out of a message that already has an Unless.
func (m Message) unless(expression string) Message {
	m.Unless += `|` + expression
	return m
}
