#!/usr/bin/env bash
# tests/sanitize.sh address [ITERATIONS[:SEED]]   fuzzes under ASan and UBSan, guided by coverage
# tests/sanitize.sh thread [ITERATIONS[:SEED]]    drives the background jobs and the GPU worker under TSan
# It takes its tools and its compiler from build/, so run ./run once first. Further arguments go to
# GoogleTest. After a crash or a hang, the input is in build-address/fuzz-input.txt.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
get_setting() { sed -n "s/^$1:[A-Z]*=//p" "$root/build/CMakeCache.txt"; }

case ${1:-} in
  address) options=(-DWARPGLASS_SANITIZE=address,undefined -DWARPGLASS_GUIDE_FUZZ=ON) tests='Fuzz.*' iterations=20000 targets=() ;;
  thread) options=(-DWARPGLASS_SANITIZE=thread) tests='Concurrency.*' iterations=2000 targets=(warpglass) ;;
  *) sed -n '2,5s/^# //p' "$0" >&2; exit 2 ;;
esac
[[ -x $root/build/bin/warpglass ]] || { echo "there is no build yet; run ./run first" >&2; exit 2; }

build=$root/build-$1
cmake=$(get_setting CMAKE_COMMAND)
for name in CMAKE_CXX_COMPILER CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH; do
  options+=("-D$name=$(get_setting $name)")
done
PATH=$(dirname "$cmake"):$PATH
"$cmake" -S "$root" -B "$build" -G "$(get_setting CMAKE_GENERATOR)" "${options[@]}"
"$cmake" --build "$build" --target stress_tests "${targets[@]}"

# The compile worker's cap on memory leaves no room for a sanitizer. The GPU worker runs under it, and
# since nobody reads a worker's errors, reports go to files.
export WARPGLASS_PROGRAM=$root/build/bin/warpglass
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 ASAN_OPTIONS=handle_abort=1
export TSAN_OPTIONS="die_after_fork=0:log_path='$build/race'"
cd "$build"
rm -f race.*
status=0
WARPGLASS_FUZZ=${2:-$iterations} bin/stress_tests --gtest_filter="$tests" "${@:3}" || status=$?
if cat race.* 2>/dev/null; then exit 1; fi
exit $status
