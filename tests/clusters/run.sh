#!/usr/bin/env bash
# run.sh [PYTEST_ARG...]: runs the tests marked `cluster` on real Slurm and Grid Engine. Run as root.
#
# A cluster that is already up is used and left up; the tests that stage outages then skip. For clusters
# of this run's own, set SLURM_TEST_DIR, SLURM_TEST_PORT, SGE_TEST_DIR and SGE_TEST_PORT.
# CLUSTER_TEST_WORKERS is how many tests run at once.
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=$(cd "$HERE/../.." && pwd)
BUILD=$(realpath "${FASCICLE_BUILD:-$ROOT/build}")
DATA=$(realpath -m "${FASCICLE_DATA:-$ROOT/../shared/data}")
TEST_USER=${CLUSTER_TEST_USER:-clustertest}
WORKERS=${CLUSTER_TEST_WORKERS:-4} # they mostly wait for jobs
NO_TESTS=5                         # pytest's exit status

if ((EUID != 0)); then
  echo "run.sh: must be run as root, to start the schedulers; try sudo" >&2
  exit 1
fi
# shellcheck source=tools/packages.sh
source "$ROOT/tools/packages.sh"

scratch=$(mktemp -d /tmp/fascicle-clusters.XXXXXX)
chmod 755 "$scratch"
owned=()
server=

clean_up() {
  local cluster
  [[ -z $server ]] || kill "$server"
  for cluster in "${owned[@]}"; do "$HERE/$cluster.sh" down || true; done
  rm -rf "$scratch"
}
trap clean_up EXIT

start_clusters() {
  local cluster pid starting=()
  need_packages python3-pytest python3-pytest-xdist
  for cluster in slurm sge; do "$HERE/$cluster.sh" install; done
  for cluster in slurm sge; do
    "$HERE/$cluster.sh" running && continue
    owned+=("$cluster")
    "$HERE/$cluster.sh" up &
    starting+=($!)
  done
  for pid in "${starting[@]}"; do wait "$pid"; done
}

# Takes "CLUSTER VERB [DAEMON]" from outage.py.
serve_outages() {
  local cluster verb daemon
  while read -r cluster verb daemon <>"$scratch/request"; do
    if [[ " ${owned[*]} " == *" $cluster "* && $verb:$daemon =~ ^(up:|(stop|pause):[a-z]+)$ ]] &&
      "$HERE/$cluster.sh" "$verb" "$daemon" >&2; then
      echo "done"
    else
      echo failed
    fi >"$scratch/reply"
  done
}

as_user() { setpriv --reuid="$TEST_USER" --regid="$(id -g "$TEST_USER")" --init-groups "$@"; }

# readable FOLDER NAME [TAR_OPTION...]: prints the folder, or a copy if the test user cannot read it.
readable() {
  if [[ ! -d $1 ]] || as_user test -r "$1" -a -x "$1"; then
    echo "$1"
    return
  fi
  mkdir "$scratch/$2"
  tar -C "$1" -c "${@:3}" . | tar -C "$scratch/$2" -x
  chmod -R a+rX "$scratch/$2"
  echo "$scratch/$2"
}

pytest_as_user() {
  as_user env -i -C "$sources" PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 TERM="${TERM:-dumb}" \
    HOME="$(getent passwd "$TEST_USER" | cut -d: -f6)" USER="$TEST_USER" LOGNAME="$TEST_USER" \
    PYTHONDONTWRITEBYTECODE=1 FASCICLE_BUILD="$programs" FASCICLE_DATA="$data" \
    CLUSTER_TEST_OWNED="${owned[*]}" CLUSTER_TEST_CONTROL="$scratch" "${passed_on[@]}" \
    bash -c "$("$HERE/slurm.sh" env && "$HERE/sge.sh" env)"$'\nexec "$@"' - /usr/bin/python3 -m pytest -q "$@"
}

start_clusters
sources=$(readable "$ROOT" sources --exclude=./.git --exclude='./build*')
programs=$(readable "$BUILD" build --exclude=CMakeFiles --exclude='*.a' --exclude=./lint-venv)
data=$(readable "$DATA" data)
passed_on=()
for name in ${CI:+CI} ${!FASCICLE_TEST_*}; do passed_on+=("$name=${!name}"); done

mkfifo -m 600 "$scratch"/{request,reply}
chown "$TEST_USER" "$scratch"/{request,reply}
serve_outages &
server=$!

together=0 alone=0
pytest_as_user -m 'cluster and not serial' -n "$WORKERS" "$@" || together=$?
pytest_as_user -m 'cluster and serial' "$@" || alone=$?
case $together:$alone in
  0:0 | 0:"$NO_TESTS" | "$NO_TESTS":0) ;;
  *) exit 1 ;;
esac
