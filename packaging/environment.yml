# What `./dev package` needs beyond the toolchain.
channels: [conda-forge, nodefaults]
dependencies:
  - rattler-build=0.63
  - patchelf
