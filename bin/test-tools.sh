# shellcheck shell=bash
# Fetches what the tests run. Source it after toolchain.sh.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/runix/test-tools

# Puts an environment of conda-forge's packages first on the PATH, and makes it anew when the list has changed.
use_environment() {
  local prefix=$tools/$1
  shift
  if [[ $(cat "$prefix/packages" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null ||
      fail "the tests need micromamba to fetch $*: see https://mamba.readthedocs.io for how to install it"
    echo "runix: installing $* into $prefix with micromamba" >&2
    rm -rf -- "$prefix"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2
    echo "$*" >"$prefix/packages"
  fi
  PATH=$prefix/bin:$PATH
}

# Unpacks Debian's packages into a directory of that name, since installing them would start their servers.
unpack_packages() {
  local directory=$tools/$1 package
  shift
  [[ $(cat "$directory/packages" 2>/dev/null) != "$*" ]] || return 0
  echo "runix: unpacking $* into $directory with apt" >&2
  rm -rf -- "$directory"
  mkdir -p "$directory"
  (cd "$directory" && apt-get update -qq && apt-get download -qq "$@") >&2 || fail "could not fetch $* with apt"
  for package in "$directory"/*.deb; do
    dpkg-deb --extract "$package" "$directory"
  done
  echo "$*" >"$directory/packages"
}
