# shellcheck shell=bash
# What slurm.sh and sge.sh share. They set DIR and TEST_USER.

die() { echo "${0##*/}: $*" >&2; exit 1; }

# await WHAT COMMAND...: retry COMMAND for up to a minute.
await() {
  local what=$1 end=$((SECONDS + 60)); shift
  until "$@" &>/dev/null; do
    ((SECONDS < end)) || die "timed out waiting for $what; see $DIR/log"
    sleep 0.1
  done
}

# A pid counts as ours only while its start time is the recorded one, as pids get reused.
born() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }
alive() { [[ -s $DIR/run/$1.born && $(born "$(<"$DIR/run/$1.pid")") == "$(<"$DIR/run/$1.born")" ]]; }

# Also creates the test user.
install_packages() {
  if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) != "$#" ]]; then
    if [[ ! -e /usr/sbin/policy-rc.d ]]; then # keeps packages from starting daemons
      printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
      trap 'rm -f /usr/sbin/policy-rc.d' EXIT
    fi
    apt-get -qq -o DPkg::Lock::Timeout=600 update
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "$@"
  fi
  id "$TEST_USER" &>/dev/null || useradd -m -s /bin/bash "$TEST_USER"
}
