#!/bin/sh
# Runs rustc so that the PTX is the same in every checkout. Cargo hashes a crate's absolute path into its symbols'
# names, and LLVM's choices can depend on their order.
case " $* " in
*" nvptx64-nvidia-cuda "*)
    for argument do
        shift
        case $argument in metadata=*) argument=metadata=$CARGO_PKG_NAME-$CARGO_PKG_VERSION ;; esac
        set -- "$@" "$argument"
    done
    ;;
esac
exec "$@"
