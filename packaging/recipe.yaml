# Packs the program that ./dev has built. package.sh sets the variables, and completes the last list.
package:
  name: icekeel
  version: ${{ env.get("ICEKEEL_VERSION") }}

about:
  summary: Diagnoses and repairs Apache Iceberg tables, and proves that no row changed
  license: Apache-2.0

build:
  script:
    env:
      STAGE: ${{ env.get("ICEKEEL_STAGE") }}
    content:
      # Not libexec/: conda supplies the libraries, and keeps them up to date.
      - cp -r "$STAGE/bin" "$STAGE/share" "$PREFIX"

requirements:
  run:
    - __glibc >=2.28
    - libstdcxx >=15
    - libgcc >=15
    - libduckdb 1.5.*
  # The libraries of environment.yml. Each exports the versions that the program then needs to run.
  host:
