# The shell reaps the daemons while it waits. Standard input closes when the lab's owner ends.
cat >/dev/null
exit
