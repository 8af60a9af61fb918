# shellcheck shell=bash
# Puts Node.js 20 on PATH, and installs the packages of package.json. Source it from the top of the checkout.

if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null; then
  tools="${XDG_CACHE_HOME:-$HOME/.cache}/tickreel/node"
  [ -x "$tools/bin/node" ] || micromamba create -y -q -p "$tools" -c conda-forge 'nodejs>=20'
  PATH="$tools/bin:$PATH"
fi
if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  npm ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed-lock.json
fi
