# shellcheck shell=bash
# Makes and activates the development environments. Sourced by ./dev, from the project's root.
#
# An environment is named by a hash of the files that describe it, so clones share it and an edit
# to those files makes a new one.

dev_home=${ICEKEEL_DEV_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/icekeel-dev}

rattler_version=0.30.0

environment_path() { # NAME FILE...
  local name=$1
  shift
  realpath --canonicalize-missing "$dev_home/$name-$(cat "$@" | sha256sum | cut -c1-12)"
}

create_environment() { # PATH FILE
  local tool
  for tool in micromamba mamba conda; do
    command -v "$tool" >/dev/null || continue
    echo "dev: making $1 from $2 with $tool (first use only)" >&2
    rm -rf "$1"
    if [[ $tool == micromamba ]]; then
      micromamba create --yes --quiet --prefix "$1" --file "$2" >&2
    else
      CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --quiet --prefix "$1" --file "$2" >&2
    fi
    return
  done
  echo "dev: making $1 from $2 with py-rattler (first use only)" >&2
  local python=${ICEKEEL_PYTHON:-python3} solver=$dev_home/solver-$rattler_version
  once "$solver" install_solver "$python" "$solver"
  rm -rf "$1"
  PYTHONPATH=$solver "$python" scripts/create_environment.py "$1" "$2" >&2
}

# Conda's own solver is on PyPI, so a machine needs only Python.
install_solver() { # PYTHON PATH
  local python=$1
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "dev: this needs python3 of version 3.10 or later, or else micromamba, mamba or conda." >&2
    exit 1
  fi
  rm -rf "$2"
  if ! "$python" -m pip --version >/dev/null 2>&1; then
    "$python" -m venv "$2/pip" >&2
    python=$2/pip/bin/python
  fi
  PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --disable-pip-version-check --no-user \
    --target "$2" "py-rattler==$rattler_version" >&2
}

# Runs COMMAND once for an environment, even if two shells ask at the same time or the last try was killed.
once() { # PATH COMMAND...
  local path=$1
  shift
  [[ -e $path/.ready ]] && return
  mkdir -p "$dev_home"
  (
    flock 9
    [[ -e $path/.ready ]] && exit
    "$@"
    touch "$path/.ready"
  ) 9>"$path.lock"
}

use_toolchain() {
  ICEKEEL_TOOLCHAIN=$(environment_path toolchain environment.yml)
  once "$ICEKEEL_TOOLCHAIN" create_environment "$ICEKEEL_TOOLCHAIN" environment.yml
  export ICEKEEL_TOOLCHAIN PATH="$ICEKEEL_TOOLCHAIN/bin:$PATH"
  export CCACHE_DIR=${CCACHE_DIR:-$dev_home/ccache} CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
}

create_python() { # PATH
  create_environment "$1" tests/environment.yml
  "$1/bin/python" -m pip install --quiet --root-user-action ignore --requirement tests/requirements.txt >&2
  # A wheel such as pyarrow would load the system's C++ library, which is too old for conda's SQLite.
  # Importing sqlite3 at start-up loads conda's first.
  echo "import sqlite3" >"$("$1/bin/python" -c 'import site; print(site.getsitepackages()[0])')/sqlite_first.pth"
}

use_python() {
  local path
  path=$(environment_path python tests/environment.yml tests/requirements.txt)
  once "$path" create_python "$path"
  export PATH="$path/bin:$PATH" JAVA_HOME="$path/lib/jvm"
}
