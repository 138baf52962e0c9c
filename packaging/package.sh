# shellcheck shell=bash
# Makes the packages in build/packages. Sourced by ./dev, from the project's root.

# In a folder of its own, since all that is beside a recipe goes into the package.
write_recipe() { # FOLDER
  mkdir -p "$1"
  sed -n '/# Libraries/,/# Unit tests/s/^  - /    - /p' environment.yml | sed -E 's/=([^=]+)=?/ \1.* /' |
    cat packaging/recipe.yaml - >"$1/recipe.yaml"
}

make_archive() { # STAGE OUTPUT
  tar --create --gzip --owner=0 --group=0 --sort=name --directory "${1%/*}" --file "$2/${1##*/}.tar.gz" "${1##*/}"
  echo "$2/${1##*/}.tar.gz"
}

packaging_tools() {
  local tools
  tools=$(environment_path packaging packaging/environment.yml)
  once "$tools" create_environment "$tools" packaging/environment.yml
  echo "$tools"
}

# This is what pip does with pyproject.toml.
make_wheel() { # STAGE OUTPUT
  local tools
  tools=$(packaging_tools)
  "$tools/bin/python" -m hatchling build --target wheel --directory "$2" >/dev/null
  printf '%s\n' "$2"/*.whl
}

make_conda() { # STAGE OUTPUT VERSION
  local tools
  tools=$(packaging_tools)
  write_recipe build/stage/recipe
  ICEKEEL_VERSION=$3 ICEKEEL_STAGE=$1 PATH=$tools/bin:$PATH \
    rattler-build build --quiet --recipe build/stage/recipe --channel conda-forge --test skip \
    --output-dir "$2/conda" >&2
  rm -rf "$2/conda/bld" "$2/conda/src_cache"
  printf '%s\n' "$2"/conda/linux-64/*.conda
}

make_packages() { # [KIND...]
  local version stage kind output=$PWD/build/packages
  if (($# == 0)); then set -- wheel archive conda; fi
  version=$(build/icekeel --version | cut -d ' ' -f 2)
  stage=$PWD/build/stage/icekeel-$version-linux-x86_64
  rm -rf build/stage "$output"
  mkdir -p "$output"
  cmake --install build/release --prefix "$stage" >/dev/null
  for kind in "$@"; do
    case $kind in
      wheel | archive | conda) "make_$kind" "$stage" "$output" "$version" ;;
      *) usage >&2 && exit 2 ;;
    esac
  done
  chmod -R a+rX "$output"
}
