# shellcheck shell=bash
# Sourced after setup.sh: gets the real apps that tests/support/apps.js starts. The rest are npm's.
readonly django_version=5.2.20

if [ ! -d "$tools_dir/django-$django_version/django" ]; then
  python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
  say "Installing Django $django_version into $tools_dir"
  python3 -m pip install -q --target "$tools_dir/django-$django_version" "django==$django_version" >&2
fi

if [ ! -x "$tools_dir/mailpit/bin/mailpit" ] && ! has mailpit; then
  has micromamba || fail "missing: mailpit. Install it (on macOS: brew install mailpit), or install micromamba, then run this again."
  say "Installing Mailpit into $tools_dir"
  micromamba create -y -q -p "$tools_dir/mailpit" -c conda-forge mailpit >&2
fi

# The MCP conformance suite needs Node.js 22. Without one, its test is skipped.
if [ "$(node -p 'parseInt(process.versions.node)')" -lt 22 ] && has micromamba; then
  [ -x "$tools_dir/node-22/bin/node" ] || micromamba create -y -q -p "$tools_dir/node-22" -c conda-forge nodejs=22 >&2
  export CONFORMANCE_NODE="$tools_dir/node-22/bin/node"
fi

[ -d "${SAW_PYTHON_MANUAL:-/usr/share/doc/python3.11/html}" ] || install_packages python3.11-doc
