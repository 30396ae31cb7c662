package detectors

// sshHost captures the host of a failed connection, as Ansible, RKE, OpenSSH and Go name it.
const sshHost = `(?:fatal: \[|for host \[|with address \[|connect to host |dial tcp |\w@)(?P<node>[a-zA-Z0-9][\w.-]*\w)`

var (
	// sshReached names its host where the tool does, so that it clears no other host's failure.
	sshReached = signal(Message{Name: "ssh-reached",
		Phrases: []string{"SSH is available", "Connected to SSH", "Machine booted and ready", "Docker is up and running", "unreachable=0"},
		Regexp:  mayHold(`(?:SSH is available on (?P<node>[\w.-]*\w)|(?P<node>[\w.-]+) : ok=[1-9])`)})
	// sshSession shows that one attempt got in. It ends a run of retries, but may be another machine's.
	sshSession = signal(Message{Name: "ssh-session", Phrases: []string{
		"Detecting the provisioner", "-exec): Connected!", "(file): Connected!", "handshake complete!", "SSH cmd err, output: <nil>", "Authentication succeeded (", "Authenticated to ",
	}})
	sshGaveUp     = signal(Message{Name: "ssh-gave-up", Phrases: []string{"Too many retries waiting for SSH"}})
	sshdListening = signal(Message{Name: "sshd-listening", Phrases: []string{
		"Server listening on 0.0.0.0 port", "Server listening on :: port", "Started OpenBSD Secure Shell", "Started OpenSSH server", "Started OpenSSH Daemon", "Started ssh.service", "Started sshd.service",
	}})
)

// sshWorked lists the signs that a provisioner got in after all.
var sshWorked = []Ref{sshReached, cloudBuilt, clusterBuilt}

// codeHost marks SSH to a host of repositories, which is not a node.
const codeHost = `git@|github\.com|gitlab\.com|bitbucket\.org|(?i:git clone|clone repo|remote repository)`

// atConsole is a step for a machine that SSH cannot enter.
func atConsole(where string, effect Effect, why, command string) Step {
	return Step{Where: where, Via: ViaConsole, Effect: effect, Why: why, Command: command}
}

const newMachine = "the new machine"
