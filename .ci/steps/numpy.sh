#!/bin/sh
# Exchanges .npy files with Debian's NumPy, both ways.
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-numpy
PGAS_TEST_HEAVY=1 PGAS_TEST_NUMPY=required go test -count=1 -timeout 5m -run TestExchangeWithNumPy ./ga/npy
