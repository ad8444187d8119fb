# PID 1 of the hub or a node. Arguments: a script, and its arguments.
set -eu

# /proc is still the machine's, so this is the id that the lab knows this process by.
read -r outer_pid _ </proc/self/stat
mount -t proc proc /proc
echo "$outer_pid"
exec >&2

script=$1
shift
exec sh -eu "$script" "$@"
