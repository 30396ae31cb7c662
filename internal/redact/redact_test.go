package redact

import (
	"encoding/base64"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

// Secrets are put together at run time, so that scanners do not take this file for a leak.
var (
	keyBody    = strings.Repeat("MIIEvQIBADANBg9w", 4)
	keyBegin   = "-----BEGIN RSA PRIVATE" + " KEY-----"
	keyEnd     = "-----END RSA PRIVATE" + " KEY-----"
	rancher    = strings.Repeat("bcdfgh245", 6)
	caHash     = strings.Repeat("0a1b", 16)
	webToken   = "eyJ" + "hbGciOiJSUzI1NiJ9.eyJzdWIiOiJub2RlIn0.c2lnbmF0dXJl"
	awsKeyID   = "AKIA" + strings.Repeat("Q7", 8)
	awsSecret  = "/" + strings.Repeat("wJ4/r+UtnFEMI", 3)
	twentyMore = strings.Repeat("aB3x", 9)
)

// In each case the part between « and » must go, and all else must stay.
var planted = []string{
	keyBegin + "\n«" + keyBody + "\n" + keyBody + "»\n" + keyEnd + "\nnext",
	`{"data": "` + keyBegin + `«\n` + keyBody + `\n»` + keyEnd + `"}`,
	"cut short: " + keyBegin + " «" + keyBody + "»",
	"«" + keyBody + " abc= »" + keyEnd,
	"tls.key «" + base64.StdEncoding.EncodeToString([]byte(keyBegin+keyBody)) + "»",
	"client-key-data: «c29tZSBrZXk=»",
	"kubeadm join 10.0.0.1:6443 --token abcdef.«0123456789abcdef» --discovery-token-ca-cert-hash sha256:" + caHash,
	"using token abcdef.«ghijklmnopqrstuv».",
	`could not use "abcdef.«0123456789abcdef»"`,
	"K3S_TOKEN=K10" + caHash + "::«server:hunter2»",
	"k3s agent --server https://10.0.0.1:6443 --token «mysecret» --node-name a",
	"k3s agent -s https://10.0.0.1:6443 -t «mysecret»",
	"server: https://cp:9345\ntoken: «my shared secret»\nnode-name: a",
	"agent-token: '«weak»'",
	"SessionToken: «FwoGZXIvYXdzE1»",
	"token: |\n  «weak»\nnode-name: a",
	"GET https://rancher.example/v3/import/«" + rancher + "»_c-m-abc.yaml",
	"login with token-ab12c:«" + rancher + "» failed",
	"connecting with «" + rancher + "»",
	"got «" + webToken + "» back",
	`curl -H "Authorization: Bearer «abc»" https://x`,
	`"Proxy-Authorization":["Basic «dTpw»"]`,
	"Cookie: «R_SESS=abc; CSRF=def»",
	"HTTPS_PROXY=http://«bob:hunter2»@proxy.example:3128",
	"proxyconnect http://«bob:p@ss/w#rd»@proxy.example:3128: refused",
	"http://«bob:1234»@proxy:3128,http://other:80",
	"https_proxy=bob:«hunter2»@proxy.example:3128",
	"--datastore-endpoint=mysql://«k3s:hunter2»@tcp(db:3306)/k3s",
	"git clone https://«" + twentyMore + "»@git.example/repo",
	`Environment="VSPHERE_PASSWORD=«two words»" "NO_PROXY=.svc"`,
	"GOVC_PASSWORD=«two words»",
	"DB_PASS=«x» HTTP_PROXY=http://proxy:3128",
	"A=1\x00ARM_CLIENT_SECRET=«x»\x00B=2",
	"OS_APPLICATION_CREDENTIAL_SECRET=«x»",
	"SECRET_KEY_BASE=«x»",
	"export AWS_SECRET_ACCESS_KEY=«" + awsSecret + "»",
	"aws_secret_access_key = «" + awsSecret + "»",
	"the key «" + awsKeyID + "» does not exist",
	`{"SessionToken":"«abc»","Expiration":"soon"}`,
	`{"password": "«a \"b\" c»", "user": "bob"}`,
	`msg="{\"vcenterPassword\":\"«a b»\",\"host\":\"vc\"}"`,
	`{"name":"DB_PASSWORD","value":"«x»"}`,
	"- name: API_TOKEN\n  value: «x»",
	`"args":["--token","«weak»","--debug"]`,
	`{"auths":{"r.example":{"auth":"«dTpw»"}}}`,
	`level=info msg="starting" password=«hunter2» user=bob`,
	"cp1 installer[1]: password: «hunter» accepted",
	`login with password "«hunter»" failed`,
	"Config{User:bob Password:«hunter2» Host:vc}",
	"<password>«hunter2»</password>",
	"machine vc login bob password «hunter22»",
	"rancher-machine create --vmwarevsphere-password «hunter2» --vmwarevsphere-vcenter vc",
	"kubeadm join --control-plane --certificate-key «" + caHash + "»",
	"[upload-certs] Using certificate key: «" + caHash + "»",
	"https://b.example/o?X-Amz-Signature=«abc»&part=1&sig=«def»&sv=2",
	"ansible_ssh_pass=«hunter2»",
	"curl -sSu bob:«hunter2» https://x",
	"sshpass -p «hunter2» ssh -p 22 cp1",
	"docker login -u bob -p «hunter2» r.example",
	"hash «$6$salt$" + twentyMore + "»",
	"oauth «ya29." + twentyMore + "», key «AIza" + twentyMore + "», pat «ghp_" + twentyMore + "»",
	"azure «abc8Q~" + twentyMore + "»",
}

func TestPlantedSecretsGoAndTheRestStays(t *testing.T) {
	marked := lazy(`(?s)«.*?»`)()
	for _, text := range planted {
		input, want := strings.NewReplacer("«", "", "»", "").Replace(text), marked.ReplaceAllString(text, Mark)
		if got := All(input); got != want {
			t.Errorf("%q\n got %q\nwant %q", input, got, want)
		}
		if again := All(want); again != want {
			t.Errorf("a second pass, as when a bundle is read, changed %q to %q", want, again)
		}
	}
}

func TestEvidenceIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		`could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"`,
		`failed to get token: Get "https://10.0.0.1:6443": dial tcp: i/o timeout`,
		"oauth2: cannot fetch token: 400 Bad Request",
		"ExpiredToken: The security token included in the request is expired",
		`cannot fetch token: {"error":"invalid_grant"}`,
		"invalid bearer token, Token has been invalidated",
		"bob@cp1: Permission denied (publickey,password).",
		"PasswordAuthentication no",
		`secret "bootstrap-token-abcdef" not found`,
		"use --token to join, or --token-file=/etc/token",
		"etcd --initial-cluster-token=etcd-cluster-1 --client-cert-auth=true --key-file=/pki/server.key",
		"ETCDCTL_KEY=/etc/kubernetes/pki/etcd/server.key",
		"--enable-bootstrap-token-auth=true --service-account-key-file=/sa.pub",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/bob/key.json",
		"docker.examplecorporate.com and master.internalexamples",
		"https://registry.example:5000/pause@sha256:" + caHash,
		"docker-pullable://nginx@sha256:" + caHash + " nginx:1.27@sha256:123",
		"ssh://bob@cp1:22 and nodes@project.iam.gserviceaccount.com",
		"https://iam.example:443/v1/serviceAccounts/nodes@project.example",
		`user "system:node:cp1" with key:"/registry/health" took too long`,
		"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIB0 bob@laptop",
		"certificate-authority-data: " + base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\n"+keyBody)),
		"iptables -t nat -A INPUT -p tcp --dport 6443 -j DROP",
		"PWD=/srv NO_PROXY=.svc,10.0.0.0/8",
	} {
		if got := All(text); got != text {
			t.Errorf("%q\nbecame %q", text, got)
		}
	}
}

func TestEveryStringOfAValueIsRedacted(t *testing.T) {
	type pair struct{ Name, Value string }
	type facts struct {
		At      time.Time
		Address netip.Addr
		Env     map[string]string
		Args    [][]string
		Pairs   []*pair
		Lines   []string
		Raw     []byte
		Any     any
		Counts  map[string]int
	}
	at, address := time.Now(), netip.MustParseAddr("10.0.0.1")
	build := func(secret, odd string) *facts {
		return &facts{
			At: at, Address: address,
			Env:    map[string]string{"K3S_TOKEN": secret, "HOME": "/root", "DB_PASSWORD": odd},
			Args:   [][]string{{"etcd", "--password", secret, "--name", "a"}, {"/bin/k3s", "agent", "-t", secret}},
			Pairs:  []*pair{{"API_KEY", secret}, {"ZONE", "a"}, nil},
			Lines:  []string{"login as bob with " + odd + " failed", keyBegin, secret, secret, keyEnd, "done"},
			Raw:    []byte("password=" + secret),
			Any:    pair{"url", "http://" + secret + "@proxy"},
			Counts: map[string]int{"token=" + secret: 1},
		}
	}
	original := build("weak", "Xy7Xy7Xy7Xy7")
	if got, want := All(original), build(Mark, Mark); !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
	if !reflect.DeepEqual(original, build("weak", "Xy7Xy7Xy7Xy7")) {
		t.Errorf("the original was changed: %+v", original)
	}
}

func FuzzAll(f *testing.F) {
	for _, text := range planted {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := All(text + "\n\nHTTP_PROXY=http://bob:zq9planted@proxy"); strings.Count(got, "zq9planted") > strings.Count(text, "zq9planted") {
			t.Errorf("the password survived: %q", got)
		}
	})
}
