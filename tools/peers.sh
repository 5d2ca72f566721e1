#!/usr/bin/env bash
# Installs the programs of peers.txt into peers/ in the build folder, unless they are there.
set -euo pipefail
HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tools/packages.sh
source "$HERE/packages.sh"

peers=${FASCICLE_BUILD:-$HERE/../build}/peers
wanted=$(cat "$HERE/peers.txt" "$HERE/peers.sh" | sha256sum)
[[ $(cat "$peers/installed" 2>/dev/null) != "$wanted" ]] || exit 0

need_packages python3-venv
umask 022 # the cluster tests run as other users
/usr/bin/python3 -m venv "$peers"
pip=("$peers/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps)
"${pip[@]}" --no-compile --requirement "$HERE/peers.txt"
# fsl_sub 2.11 cannot load the newest Grid Engine plugin, so that has the release before.
"${pip[@]}" --upgrade --target "$peers/sge" fsl_sub==2.10.0 fsl_sub_plugin_sge==1.5.5 ruamel.yaml==0.19.1
# Compiles only what is used, which is a small part of it.
env -u PYTHONDONTWRITEBYTECODE NO_ET=1 "$peers/bin/python" -c \
  'import fsl.wrappers, fsl_pipe, fsl_sub.cmdline, fsl_sub_plugin_slurm, nipype.interfaces.fsl'
env -u PYTHONDONTWRITEBYTECODE "$peers/bin/fsl_sub" --version >/dev/null
echo "$wanted" >"$peers/installed"
