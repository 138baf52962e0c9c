# What `./dev test engines` needs besides tests/environment.yml and its own requirements.txt.
channels: [conda-forge, nodefaults]
dependencies:
  # Trino needs a newer Java than Spark allows
  - openjdk=25
  # It builds the GCS emulator
  - go-nocgo=1.26
