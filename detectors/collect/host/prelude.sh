# shellcheck shell=sh
# What every probe's script can use. Probes run side by side, each in a subshell with no input.
export LC_ALL=C SYSTEMD_PAGER='' SYSTEMD_COLORS=0
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin
# shellcheck disable=SC2034
operator=${1%% *}
exec 3>&1 2>/dev/null

# have PROGRAM succeeds if it is installed.
have() { command -v "$1" >/dev/null; }

# section NAME starts a named part of the output.
section() { printf '\n==> %s <==\n' "$*"; }

# show FILE... prints the start of each file that exists as a section named by its path.
show() { head -c 262144 /dev/null "$@"; }

# say TEXT sends one short line at once, where other output waits for the probe's end.
say() { printf '%s|%s\n' "$probe" "$*" >&3; }

# skip REASON ends the probe and reports it as not collected.
skip() {
	printf '%s!%s\n' "$probe" "$*" >&3
	exit
}

# A longer --timeout raises pace, and with it every limit of a probe.
pace=1

# within SECONDS COMMAND... ends a command that may hang, with status 124 (143 under BusyBox).
if have timeout; then
	within() {
		case $pace:$1 in 1:*) limit=$1 ;; *.*) limit=$pace ;; *) limit=$(($1 * pace)) ;; esac
		shift && timeout "$limit" "$@"
	}
else
	within() { shift && "$@"; }
fi

# fetch SECONDS ARGUMENT... is curl with a limit, and without a check of the certificate.
fetch() { limit=$(($1 * pace)) && shift && curl -q -gsk --max-time "$limit" "$@"; }

# pids REGEXP prints the processes whose whole name matches.
pids() {
	for path in $(echo /proc/[0-9]*/comm | xargs grep -lsxE "$1"); do
		path=${path#/proc/}
		echo "${path%/comm}"
	done
}

# isolated PID succeeds if the process is in another network namespace.
# shellcheck disable=SC3013
isolated() { [ -e "/proc/$1/ns/net" ] && ! [ "/proc/$1/ns/net" -ef /proc/self/ns/net ]; }

# frame marks each line with its probe. Long lines go in pieces, which a pipe never interleaves.
frame() {
	awk -v probe="$probe" '{
		for (at = 1; at + 2000 <= length($0); at += 2000) { print probe "+" substr($0, at, 2000); fflush() }
		print probe "|" substr($0, at); fflush()
	}' || skip "awk is missing or failed"
	echo "$probe."
}

printf '\nhello|%s %s\nhello.\n' "$(id -u)" "$(uname -s)"
