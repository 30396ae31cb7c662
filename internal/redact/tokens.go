package redact

import "strings"

// A kubeadm bootstrap token is a public id, a dot and a secret. Rancher's tokens have no prefix
// at all, but a fixed length and an alphabet without vowels.
const (
	bootstrapIDLength     = 6
	bootstrapSecretLength = 16
	rancherTokenLength    = 54
	rancherAlphabet       = "bcdfghjklmnpqrstvwxz2456789"
)

func isTokenByte(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

// bareTokens removes the tokens that no literal announces. It reads every text, so it uses no regexp.
func (r *redactor) bareTokens(text string) string {
	var out strings.Builder
	done, lastFrom, lastTo := 0, 0, 0
	for from, to := range runs(text, isTokenByte) {
		isRancher := to-from == rancherTokenLength && strings.Trim(text[from:to], rancherAlphabet) == ""
		isBootstrap := to-from == bootstrapSecretLength && lastTo-lastFrom == bootstrapIDLength && text[lastTo:from] == "." &&
			!isHostName(match{text[:lastFrom], text[from:to], text[to:]})
		if isRancher || isBootstrap {
			out.WriteString(text[done:from] + r.hide(text[from:to]))
			done = to
		}
		lastFrom, lastTo = from, to
	}
	return out.String() + text[done:]
}

// isHostName spares a name such as docker.examplecorporate.com, which has a bootstrap token's shape.
func isHostName(m match) bool {
	const near = 40
	moreLabels := len(m.after) > 1 && (m.after[0] == '.' || m.after[0] == '-') && isTokenByte(m.after[1])
	if moreLabels || strings.HasSuffix(m.before, ".") || strings.HasSuffix(m.before, "-") {
		return true
	}
	return !random(m.secret) && !strings.Contains(strings.ToLower(m.before[max(0, len(m.before)-near):]), "token")
}
