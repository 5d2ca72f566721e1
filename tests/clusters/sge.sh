#!/bin/bash
# A real one-machine Grid Engine (Debian 12, 8.1.9) for tests, on 127.0.0.1 only. Run as root.
#
#   sge.sh install   install the packages (starting nothing) and create the test user
#   sge.sh up        start whichever daemons are not running; return when jobs can run
#   sge.sh env       print the client settings:  eval "$(sge.sh env)"
#   sge.sh running   succeed if the cluster has been started
#   sge.sh stop NAME, sge.sh pause NAME
#                    end or freeze one daemon (qmaster, execd), until the next `up`
#   sge.sh down      delete all jobs and end the daemons that `up` started
#
# Give every verb the same variables (see below).
# State stays in $SGE_TEST_DIR (delete it after `down` for a cold start): logs in log/ and
# */messages, pids in run/NAME.pid. execd takes some 30 s to find a restarted qmaster.
set -euo pipefail

DIR=${SGE_TEST_DIR:-/tmp/sge-test}
PORT=${SGE_TEST_PORT:-16444} # uses PORT and PORT+1
TEST_USER=${CLUSTER_TEST_USER:-clustertest}
MAX_U_JOBS=${SGE_TEST_MAX_U_JOBS:-50} # read on a cold start only
MAX_ARRAY=${SGE_TEST_MAX_ARRAY:-200}  # the same
ADMIN=${SGE_TEST_ADMIN:-no}           # whether the test user is a manager; the same
LIB=/usr/lib/gridengine SHARE=/usr/share/gridengine
HOST=$(hostname)
SETTINGS=(SGE_ROOT="$DIR" SGE_CELL=default SGE_QMASTER_PORT="$PORT" SGE_EXECD_PORT=$((PORT + 1)))
export "${SETTINGS[@]}" PATH=$LIB:$PATH:/usr/sbin # the commands in /usr/bin are slow wrappers

# shellcheck source=tests/clusters/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

start() { # SGE_ND keeps the daemon in the foreground
  if alive "$1"; then kill -CONT "$(<"$DIR/run/$1.pid")"; return; fi
  setsid env -i PATH=/usr/bin:/bin "${SETTINGS[@]}" SGE_ND=1 LD_PRELOAD="$DIR/loopback.so" \
    "$LIB/sge_$1" </dev/null &>>"$DIR/log/$1.log" &
  disown
  echo $! >"$DIR/run/$1.pid"
  born $! >"$DIR/run/$1.born"
}
stop() { # a gentler signal takes qmaster 9 s, and its state is on disk already
  if alive "$1"; then kill -KILL "$(<"$DIR/run/$1.pid")"; fi
  while alive "$1"; do sleep 0.1; done
  rm -f "$DIR/run/$1".{pid,born}
}

# The daemons always listen on every interface and authenticate nobody. No setting
# changes that, so this library makes them bind to loopback instead.
build_loopback() {
  cc -shared -fPIC -x c -o "$DIR/loopback.so" - <<'C'
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
__attribute__((constructor)) static void keep_out_of_jobs(void) { unsetenv("LD_PRELOAD"); }
int bind(int fd, const struct sockaddr *addr, socklen_t len) {
  if (addr->sa_family != AF_INET) return syscall(SYS_bind, fd, addr, len);
  struct sockaddr_in in = *(const struct sockaddr_in *)addr;
  in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return syscall(SYS_bind, fd, &in, sizeof in);
}
C
}

# override KEY=VALUE...: copy "key value" lines from stdin, replacing the given keys' values.
override() {
  local kv edits=()
  for kv; do edits+=(-e "s|^${kv%%=*} .*|${kv%%=*} ${kv#*=}|"); done
  sed "${edits[@]}"
}
# load OPTION: hand stdin to a qconf option that wants a file.
load() { cat >"$DIR/object"; qconf "$1" "$DIR/object"; }

# A private cell with flat-file spooling, owned by root.
create_cell() {
  local common=$DIR/default/common d
  rm -rf "$DIR"/{default,qmaster,execd}
  mkdir -p "$common" "$DIR"/{qmaster/job_scripts,execd,tmp}
  for d in bin lib util utilbin; do ln -sfn "/var/lib/gridengine/$d" "$DIR/$d"; done
  override admin_user=none ignore_fqdn=true spooling_method=classic spooling_lib=libspoolc \
    spooling_params="$common;$DIR/qmaster" binary_path="$DIR/bin" qmaster_spool_dir="$DIR/qmaster" \
    <$SHARE/default-bootstrap >"$common/bootstrap"
  # 127.0.0.1 resolves back to "localhost"; qmaster rejects clients unless that is an alias.
  echo "$HOST" >"$common/act_qmaster"
  echo "$HOST localhost" >"$common/host_aliases"
  # min_uid and min_gid 0 let root run jobs; no login shells, which are slow to start.
  # execd knows a job's processes by a group id, so cells on one machine each need their own range.
  override execd_spool_dir="$DIR/execd" mailer=/bin/true administrator_mail=none min_uid=0 min_gid=0 \
    login_shells=none load_report_time=00:00:02 max_u_jobs="$MAX_U_JOBS" max_aj_tasks="$MAX_ARRAY" \
    gid_range="$((PORT * 100))-$((PORT * 100 + 199))" \
    reporting_params='accounting=true reporting=false flush_time=00:00:15 accounting_flush_time=00:00:00' \
    <$SHARE/default-configuration >"$DIR/object"
  $LIB/spoolinit classic libspoolc "$common;$DIR/qmaster" init
  $LIB/spooldefaults configuration "$DIR/object"
  $LIB/spooldefaults complexes $SHARE/util/resources/centry
  $LIB/spooldefaults usersets $SHARE/util/resources/usersets
  $LIB/spooldefaults managers root
}

add_queue() { # NAME SEQ_NO SLOTS H_RT [KEY=VALUE...]
  qconf -sq | override qname="$1" seq_no="$2" slots="$3" h_rt="$4" hostlist="$HOST" 'pe_list=smp mpi' \
    load_thresholds=NONE shell=/bin/sh tmpdir="$DIR/tmp" notify=00:00:03 "${@:5}" | load -Aq
}

configure() {
  qconf -as "$HOST"
  [[ $ADMIN == no ]] || qconf -am "$TEST_USER"
  qconf -ssconf | override schedule_interval=0:0:1 flush_submit_sec=1 flush_finish_sec=1 \
    schedd_job_info=true job_load_adjustments=NONE queue_sort_method=seqno | load -Msconf
  { qconf -sc; echo 'gpu gpu INT <= YES YES 0 0'; } | load -Mc
  local pe
  for pe in smp:pe_slots ortegpu:pe_slots mpi:fill_up; do
    printf '%s\n' "pe_name ${pe%:*}" 'slots 999' {,x}'user_lists NONE' {start,stop}'_proc_args NONE' \
      "allocation_rule \$${pe#*:}" 'control_slaves FALSE' 'job_is_first_task TRUE' \
      'urgency_slots min' 'accounting_summary FALSE' 'qsort_args NONE' | load -Ap
  done
  add_queue veryshort.q 1 32 00:30:00
  add_queue short.q 2 32 04:00:00
  add_queue long.q 3 32 168:00:00
  add_queue cuda.q 4 8 24:00:00 'pe_list=smp ortegpu' complex_values=gpu=2
  load -Arqs <<RQS
{
  name per_user
  enabled TRUE
  limit users {*} queues long.q to slots=4
  limit users {*} queues cuda.q to gpu=1
}
RQS
}

queues_ready() { [[ $(qselect | wc -l) == 4 && -z $(qselect -qs u) ]]; }

do_up() {
  # Checked in the file so that no name server is ever asked.
  grep -Eq "^127\.0\.0\.1\s(.*\s)?$HOST(\s|$)" /etc/hosts || die "/etc/hosts must map $HOST to 127.0.0.1"
  [[ -x $LIB/sge_qmaster ]] || die "run 'sge.sh install' first"
  umask 022
  mkdir -p "$DIR"/{log,run}
  [[ -O $DIR ]] || die "$DIR belongs to another user"
  cd "$DIR"
  [[ -e loopback.so ]] || build_loopback
  [[ -e configured ]] || { stop qmaster; create_cell >log/setup.log; }
  start qmaster
  await qmaster qconf -sh
  [[ -e configured ]] || { configure &>>log/setup.log; touch configured; }
  start execd
  await "the queues" queues_ready
}

no_jobs() { [[ -z $(timeout 2 qstat -u '*' 2>/dev/null) ]]; }

do_down() {
  if alive execd; then # jobs would outlive execd, and only qmaster can delete them
    start qmaster
    (await qmaster qconf -sh) || true
    timeout 10 qdel -u '*' &>/dev/null || true
    (await "jobs to end" no_jobs) || true
  fi
  stop execd
  stop qmaster
}

do_install() {
  # Skip the package's own system-wide cell.
  [[ -x $LIB/sge_qmaster ]] || debconf-set-selections <<<'gridengine-common shared/gridengineconfig boolean false'
  install_packages gridengine-master gridengine-exec gridengine-client gcc libc6-dev
}

do_env() {
  local kv
  for kv in "${SETTINGS[@]}" CLUSTER_TEST_USER="$TEST_USER"; do printf 'export %s=%q\n' "${kv%%=*}" "${kv#*=}"; done
  echo "export PATH=$LIB:\$PATH"
}

do_stop() { stop "$1"; }
do_pause() { kill -STOP "$(<"$DIR/run/$1.pid")"; }

case ${1:-} in
  env) do_env ;;
  running) alive execd ;;
  install | up | stop | pause | down) ((EUID == 0)) || die "must be run as root"; "do_$1" "${@:2}" ;;
  *) die "usage: sge.sh install|up|env|running|stop NAME|pause NAME|down" ;;
esac
