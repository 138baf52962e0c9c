# shellcheck shell=bash
# Makes the packages in build/packages. Sourced by ./dev, from the project's root.

# In a folder of its own, since all that is beside a recipe goes into the package.
write_recipe() { # FOLDER
  mkdir -p "$1"
  sed -n '/# Libraries/,/# Unit tests/s/^  - /    - /p' environment.yml | sed -E 's/=([^=]+)=?/ \1.* /' |
    cat packaging/recipe.yaml - >"$1/recipe.yaml"
}

make_packages() {
  local version name stage tools output=$PWD/build/packages
  version=$(build/icekeel --version | cut -d ' ' -f 2)
  name=icekeel-$version-linux-x86_64
  stage=$PWD/build/stage/$name
  rm -rf build/stage "$output"
  mkdir -p "$output"
  cmake --install build/release --prefix "$stage" >/dev/null
  tar --create --gzip --owner=0 --group=0 --sort=name --directory build/stage --file "$output/$name.tar.gz" "$name"

  tools=$(environment_path packaging packaging/environment.yml)
  once "$tools" create_environment "$tools" packaging/environment.yml
  write_recipe build/stage/recipe
  ICEKEEL_VERSION=$version ICEKEEL_STAGE=$stage PATH=$tools/bin:$PATH \
    rattler-build build --quiet --recipe build/stage/recipe --channel conda-forge --test skip \
    --output-dir "$output/conda" >&2
  rm -rf "$output/conda/bld" "$output/conda/src_cache"
  chmod -R a+rX "$output"
  printf '%s\n' "$output/$name.tar.gz" "$output"/conda/linux-64/*.conda
}
