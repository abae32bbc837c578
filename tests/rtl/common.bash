#!/usr/bin/env bash
# What the simulations share. Each script's usage is: SCRIPT BUILD SCRATCH
here=$(realpath "$(dirname "$0")")
kit=$(realpath "$here/../../golden/systemverilog")
build=$(realpath "$1")
PATH=$build/bin:$PATH
mkdir -p "$2"
cd "$2" || exit
ulimit -c 0 # Verilator aborts on $fatal.

# expect pass|fail TEXT COMMAND...
expect() {
  local wanted=$1 text=$2 outcome=pass
  shift 2
  { "$@" || outcome=fail; } >log 2>&1
  if [[ $outcome != "$wanted" ]] || ! grep -qF -- "$text" log; then
    cat log
    echo "Expected this to $wanted with '$text': $*"
    exit 1
  fi
  echo "ok, $wanted with '$text': $*"
}

# variant NAME [FILE SED_SCRIPT]... copies the kit's folder $example into NAME, with edits that must each change something.
variant() {
  local name=$1
  shift
  mkdir -p "$name"
  cp "$kit/${example:?}"/*.sv "$name"
  while (($#)); do
    sed -i "$2" "$name/$1"
    if cmp -s "$name/$1" "$kit/$example/$1"; then
      echo "'$2' no longer changes $1"
      exit 1
    fi
    shift 2
  done
}

# build_icarus VARIANT ARGUMENT...
build_icarus() { iverilog -g2012 -Wall "${@:2}" -o "$1.vvp" "$kit/file_testbench.sv" "$1"/*.sv; }
icarus() { vvp -n "$1.vvp" "${@:2}"; }

# The VPI module, as ptxact.vpi.
build_vpi() {
  cc -shared -fPIC -Wall -Wextra -Werror -I/usr/include/iverilog -I"$here/../../emulator/include" "$kit/ptxact_vpi.c" \
    -L"$build/lib" -Wl,-rpath,"$build/lib" -lptxact -o ptxact.vpi
}

# build_verilator TOP ARGUMENT... links libptxact.
build_verilator() {
  verilator --binary -Wall -Wno-UNUSEDSIGNAL --top-module "$1" --Mdir "$1" -o simulation -I"$kit" \
    -MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0' -LDFLAGS "-L$build/lib -Wl,-rpath,$build/lib -lptxact" "${@:2}" >"$1.log"
}
