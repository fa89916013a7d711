#!/bin/sh
# Runs twinrand's checks on a GPU machine. `cargo xtask gpu-test` copies this beside the programs.
set -eu
cd "$(dirname "$0")"
export TWINRAND_REQUIRE=gpu,libcurand

# Some tests provoke an error from the driver on purpose.
sanitize="compute-sanitizer --report-api-errors no --error-exitcode 1"
# Each of its sequences seeds all of MT19937 several times, which takes a sanitizer seconds each time.
slowest=gpu::differential::mt19937
# A sanitizer does not follow a child process.
forks=a_child_is_refused_the_gpu

case "${1:-tests}" in
tests) # Every test but the slow ones, on the GPU and on this machine's CPU.
    ./suite
    ./suite-dynamic gpu::
    ./suite --ignored exhaustion
    ./option-pricing
    ./cudarc
    ./cudarc_streams --test-threads 1
    ;;
large) # Long recordings, and outputs of 2 to 4 GiB.
    ./suite --ignored --test-threads 3 recordings
    ;;
originals) # 10^8 values of each function, beside nvcc's kernels and PyTorch. A second word filters.
    ./twinrand-originals ${2+"$2"}
    ;;
ising) # The Ising example on both devices, beside its CUDA C++ original.
    nvcc -arch=native -o ising-original kernels/ising.cu
    ./ising-original | tee ising.txt
    for device in cuda cpu; do ./ising 512 200 $device | diff ising.txt -; done
    ;;
memcheck) # The mangled names are those of cuRAND's own kernels.
    check="$sanitize --tool memcheck --kernel-name-exclude regex=^_Z ./suite"
    $check gpu:: --include-ignored --skip exhaustion --skip $slowest --skip $forks
    TWINRAND_MOST_CASES=4 $check $slowest
    ;;
racecheck)
    # With several threads launching kernels, the tool stalls.
    suite="./suite --test-threads 1"
    # A seeding is 8191 blocks of 6 million accesses, all with the same barriers. These launches have 15.
    $sanitize --tool racecheck --kernel-name kne=mt19937_jump --launch-count 4 $suite gpu::twisters::boundaries_of_the_first
    # The kernels of PyTorch's CPU generator share one ring of words, so one test of a few lanes serves.
    $sanitize --tool racecheck --kernel-name regex=^torchcpu_ $suite gpu::torch_cpu::windows_normals
    # Only these other kernels use shared memory.
    check="$sanitize --tool racecheck --kernel-name regex=^(sort|race|mtgp32|mt19937|sampler.*grouped)_ --kernel-name-exclude kne=mt19937_jump $suite"
    TWINRAND_MOST_CASES=1 $check $slowest
    # It gives its verdict only when a process ends, so each module has its own.
    for module in $(./suite --list gpu:: | cut -d: -f3 | sort -u); do
        $check "gpu::$module::" --skip $slowest --skip $forks
    done
    ;;
libcurand) # Others' programs on cuRAND and on the stand-in for it: their bytes, and then their times.
    shift # Further words are the folders of other versions of cuRAND.
    python3 scripts/compare_libcurand.py "$@"
    ;;
bench) # Prints JSON for `cargo xtask bench --from`. Further words filter.
    shift
    ./twinrand-bench "$@"
    ;;
*)
    echo "usage: $0 [tests | large | originals | ising | memcheck | racecheck | libcurand | bench]" >&2
    exit 2
    ;;
esac
