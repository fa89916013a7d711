#!/bin/sh
# Runs twinrand's checks on a GPU machine. `cargo xtask gpu-test` copies this beside the programs.
set -eu
cd "$(dirname "$0")"
export TWINRAND_REQUIRE=gpu,libcurand

case "${1:-tests}" in
tests) # Every test but the slow ones, on the GPU and on this machine's CPU.
    ./suite
    ./option-pricing
    ./cudarc
    ;;
large) # Outputs of 2 to 4 GiB.
    ./suite --ignored --test-threads 3 large
    ;;
sanitize) # Further arguments go to the suite, as in `--skip twisters`.
    shift
    # Some tests provoke an error from the driver on purpose.
    sanitize="compute-sanitizer --report-api-errors no --error-exitcode 1"
    $sanitize --tool memcheck ./suite gpu:: --skip on_all_inputs "$@"
    # Only these kernels use shared memory.
    $sanitize --tool racecheck --kernel-name 'regex=^(sort|mtgp32|mt19937)_' ./suite gpu:: --skip on_all_inputs "$@"
    ;;
bench) # Prints JSON for `cargo xtask bench --from`.
    ./twinrand-bench
    ;;
*)
    echo "usage: $0 [tests | large | sanitize | bench]" >&2
    exit 2
    ;;
esac
