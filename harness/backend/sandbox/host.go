package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// checkHost says everything that this host lacks.
func checkHost() error {
	var missing []string
	if os.Geteuid() != 0 {
		missing = append(missing, "root (use sudo, or --backend docker)")
	} else if !hasCapabilities(unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN) {
		missing = append(missing, "CAP_SYS_ADMIN and CAP_NET_ADMIN, which root in an ordinary container lacks")
	}
	for _, program := range []string{"runc", "tar"} {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, fmt.Sprintf("%s (apt-get install %[1]s)", program))
		}
	}
	if sysctl("user/max_user_namespaces") == 0 {
		missing = append(missing, "user namespaces (the sysctl user.max_user_namespaces is 0)")
	}
	if len(missing) > 0 {
		return errors.New("the sandbox backend needs " + strings.Join(missing, "; "))
	}
	return nil
}

func hasCapabilities(wanted ...uint) bool {
	var sets [2]unix.CapUserData
	if unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]) != nil {
		return false
	}
	for _, capability := range wanted {
		if sets[capability/32].Effective&(1<<(capability%32)) == 0 {
			return false
		}
	}
	return true
}

// sysctl reads a number under /proc/sys; 0 when this kernel has no such setting.
func sysctl(name string) int {
	data, _ := os.ReadFile("/proc/sys/" + name)
	value, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return value
}
