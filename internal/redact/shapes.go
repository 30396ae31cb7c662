package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// shape is a secret that can be told by how it looks.
type shape struct {
	// hints are literals, one of which the text must hold; they save running the pattern.
	hints []string
	// pattern's first group is the secret.
	pattern func() *regexp.Regexp
	// unless, if set, spares a match.
	unless func(match) bool
}

type match struct{ before, secret, after string }

// shapes are applied in order.
var shapes = []shape{
	// Private keys, also when the text is cut short, and in base64 as a kubeconfig holds them.
	{[]string{"PRIVATE KEY"}, lazy(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\s*(\S.*?)\s*(?:-----END |$)`), nil},
	{[]string{"PRIVATE KEY"}, lazy(`((?:[A-Za-z0-9+/=]{16,}(?:\s|\\+n)*)+(?:[A-Za-z0-9+/=]+(?:\s|\\+n)*)?)-----END [A-Z0-9 ]*PRIVATE KEY`), nil},
	{[]string{"LS0tLS1CRUdJTi"}, lazy(`(LS0tLS1CRUdJTi[A-Za-z0-9+/=]*)`), isPublicPEM},

	// Credentials in a URL. People leave @, / and # unescaped in a proxy's password.
	{[]string{"@"}, lazy(`://([^\s/:@"\[]+:\d*[^\s\d/",?][^\s",]*)@`), isImageDigest},
	{[]string{"@"}, lazy(`://([^\s/"]+)@`), func(m match) bool { return isImageDigest(m) || isSSHUser(m) }},
	{[]string{"@"}, lazy(`(?:^|[\s="'])[\w.%\\-]+:([^\s/"'=]+)@(?:tcp\(|[\w.-]+:\d)`), isImageDigest},

	// JSON web tokens, and other JSON in base64 such as a registry login.
	{[]string{"eyJ"}, lazy(`(eyJ[\w+/=-]{12,}(?:\.[\w-]+){0,4})`), nil},
	{[]string{"earer ", "EARER "}, lazy(`(?i)\bbearer +([\w.~+/=:-]+)`), func(m match) bool { return !random(m.secret) }},
	{[]string{"uthorization", "UTHORIZATION"}, lazy(`(?i)authorization\\*["']?\s*[:=]\s*\[?\\*["']?(?:basic|bearer|token|negotiate|ntlm) +([^\s"'\\\]]+)`), nil},
	{[]string{"ookie"}, lazy(`(?i)\bcookie: *([\w.-]+=[^\n"']+)`), nil},

	// kubeadm's certificate key, join tokens of k3s and RKE2, and Rancher's API and registration tokens.
	{[]string{"ertificate key"}, lazy(`ertificate key:\s*([0-9a-f]{64})`), nil},
	{[]string{"K10"}, lazy(`K10[0-9a-f]+::([^\s"'\\]+)`), nil},
	{[]string{"k3s", "rke2"}, lazy(`\b(?:k3s|rke2) (?:server|agent)\b[^\n|;]*? -t[ =]["']?([^\s"']+)`), nil},
	{[]string{"token-", "kubeconfig-"}, lazy(`\b(?:token|kubeconfig)-[\w.-]+:([a-z0-9]{20,})`), nil},
	{[]string{"/v3/import/"}, lazy(`/v3/import/([a-z0-9]{20,})`), nil},

	// Keys and tokens of AWS, Google, Azure, DigitalOcean, Vault, GitHub, GitLab, Docker Hub and Slack.
	{[]string{"AKIA", "ASIA"}, lazy(`\b((?:AKIA|ASIA)[A-Z0-9]{16}(?:[:, ][A-Za-z0-9+/]{40})?)`), nil},
	{[]string{"k8s-aws-v1."}, lazy(`k8s-aws-v1\.([\w-]+)`), nil},
	{[]string{"ya29.", "AIza", "GOCSPX-", "1//0"}, lazy(`\b((?:ya29\.|AIza|GOCSPX-|1//0)[\w.-]{20,})`), nil},
	{[]string{"Q~"}, lazy(`([\w~.-]{3}\dQ~[\w~.-]{30,})`), nil},
	{[]string{"_v1_", "hvs.", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox"}, lazy(`\b((?:do[opr]_v1_|hvs\.|gh[pousr]_|github_pat_|dckr_pat_|glpat-|xox[abprs]-)[\w-]{20,})`), nil},

	// Password hashes, and passwords behind a command's short flag.
	{[]string{"$"}, lazy(`(\$(?:[156y]|2[aby]|apr1)\$[\w./$=]{20,})`), nil},
	{[]string{"curl ", "etcdctl "}, lazy(`\b(?:curl|etcdctl) (?:[^\n|;]*? )?(?:-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']+:([^\s"']+)`), nil},
	{[]string{"sshpass ", " login "}, lazy(`\b(?:sshpass|(?:docker|podman|nerdctl|helm registry|az|oc) login)(?: [^\n|;]*?)?? -p ?("[^"\n]*"|'[^'\n]*'|\S+)`), nil},
	{[]string{"--creds"}, lazy(`--creds[ =]["']?[^\s:"']+:([^\s"']+)`), nil},
}

func (r *redactor) shapes(text string) string {
	for _, s := range shapes {
		if !containsAny(text, s.hints) {
			continue
		}
		var out strings.Builder
		done := 0
		for _, at := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
			m := match{text[:at[2]], text[at[2]:at[3]], text[at[3]:]}
			if s.unless == nil || !s.unless(m) {
				out.WriteString(text[done:at[2]] + r.hide(m.secret))
				done = at[3]
			}
		}
		text = out.String() + text[done:]
	}
	return text
}

func isImageDigest(m match) bool { return strings.HasPrefix(m.after, "@sha256:") }

func isSSHUser(m match) bool {
	return strings.HasSuffix(m.before, "ssh://") && !strings.Contains(m.secret, ":")
}

func isPublicPEM(m match) bool {
	const headerLength = 36
	header, _ := base64.StdEncoding.DecodeString(m.secret[:min(len(m.secret), headerLength)])
	return containsAny(string(header), []string{"CERTIFICATE", "PUBLIC KEY"})
}
