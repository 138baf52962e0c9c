# Python and Java for the end-to-end tests, the linters and the benchmarks.
# `./dev` makes this environment on first use, then adds requirements.txt to it.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  - openjdk=21
  - maven=3.9
  # Servers that the tests start on loopback; Node runs Azurite
  - minio-server=2025.01.20.14.49.07
  - postgresql=18
  - nodejs=22
  # The console is tested in it
  - tmux=3.6a
