# What `./dev package` needs beyond the toolchain.
channels: [conda-forge, nodefaults]
dependencies:
  - rattler-build=0.63
  - patchelf
  - python=3.12
  - hatchling>=1.27
