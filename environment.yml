# The C++ toolchain and libraries. `./dev` makes this environment on first use.
channels: [conda-forge, nodefaults]
dependencies:
  # Build
  - gxx=15.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  # Lint and fuzz; keep the three clang packages at one version
  - clang-tools=22.1.0
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  # Libraries
  - simdjson=4.6.11
  - nlohmann_json=3.12.0
  - libdeflate=1.26
  - zstd=1.5.7
  - snappy=1.2.2
  - cli11=2.7.2
  - yaml-cpp=0.8.0
  - sqlite=3.53.4
  - xxhash=0.8.3
  - zlib=1.3
  - fmt=12.1.0
  - libarrow=25.0.0=*_cpu
  - libarrow-compute=25.0.0
  - libparquet=25.0.0
  - libduckdb=1.5.1
  - croaring=4.7.0
  - libcurl=8.23.0
  - openssl=3
  - aws-sdk-cpp=1.11.833
  - azure-storage-blobs-cpp=12.18.0
  - azure-identity-cpp=1.13.3
  - pugixml=1.15
  - libpq=18.6
  - libthrift=0.22.0
  - ftxui=6.1.9
  - libiconv=1.18
  - cpp-httplib=0.43.2
  - libabseil=20260526.0
  - libutf8proc=2.11.3
  - libboost-headers=1.91.0
  # Unit tests
  - gtest=1.17.0
  - rapidcheck=2023.4.13
