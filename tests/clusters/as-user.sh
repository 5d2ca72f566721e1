#!/usr/bin/env bash
# as-user.sh USER COMMAND...: runs a command as a test user, set up for the test clusters. Run as root.
set -euo pipefail

HERE=$(dirname "${BASH_SOURCE[0]}")
user=$1
shift
passed_on=()
for name in ${CI:+CI} ${!FASCICLE_*} ${!CLUSTER_TEST_*}; do passed_on+=("$name=${!name}"); done
exec setpriv --reuid="$user" --regid="$(id -g "$user")" --init-groups \
  env -i PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 TERM="${TERM:-dumb}" PYTHONDONTWRITEBYTECODE=1 \
  HOME="$(getent passwd "$user" | cut -d: -f6)" USER="$user" LOGNAME="$user" "${passed_on[@]}" \
  bash -c "$(export CLUSTER_TEST_USER=$user && "$HERE/slurm.sh" env && "$HERE/sge.sh" env)"$'\nexec "$@"' - "$@"
