# One node, as PID 1 of its namespaces. Arguments: name, address, the lab's folder, the kubelet, the node's cgroups.
name=$1 address=$2 lab=$3 kubelet=$4

if [ $# -gt 4 ]; then
  shift 4
  hierarchies=
  for cgroup; do
    echo $$ >"$cgroup/cgroup.procs"
    below_root=${cgroup#/sys/fs/cgroup/}
    hierarchies="$hierarchies ${below_root%%/*}"
  done
  [ ! -e /sys/fs/cgroup/cgroup.controllers ] || hierarchies=
  # From here on the node's cgroup looks like the root, so its containers stay below it.
  HIERARCHIES=$hierarchies exec unshare --cgroup sh -eu "$0" "$name" "$address" "$lab" "$kubelet"
fi

retry() {
  for _ in $(seq 1200); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.1
  done
  "$@"
}

private_files() {
  mount -t tmpfs -o mode=755 tmpfs /run
  mount -t tmpfs -o mode=755 tmpfs /var/log
  for folder in /etc /var/lib; do
    layer=/run/layers$folder
    mkdir -p "$layer/upper" "$layer/work"
    mount -t overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" overlay "$folder"
  done
  for folder in /var/lib/containerd /var/lib/kubelet; do
    mkdir -p "$folder"
    mount -t tmpfs tmpfs "$folder"
  done
  mkdir -m 1777 /run/tmp /run/lock
  mkdir /run/sshd
  cp -r "$lab/node" /run/lab
  rm -f /etc/hosts /etc/hostname /etc/resolv.conf
  cp /run/lab/hosts /etc/hosts
  : >/etc/resolv.conf
  echo "$name" >/etc/hostname
  echo "$name" >/proc/sys/kernel/hostname
  # sshd refuses even a key for a locked account.
  sed -i 's/^root:[^:]*:/root:*:/' /etc/shadow
}

protect_kernel() {
  # Only the network settings belong to the node.
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  # The kubelet insists on these machine-wide values, and is content to read them.
  mkdir /run/lab/sysctl
  while read -r setting value; do
    copy=/run/lab/sysctl/${setting##*/}
    echo "$value" >"$copy"
    [ ! -e "/proc/sys/$setting" ] || mount --bind "$copy" "/proc/sys/$setting"
  done <<END
kernel/keys/root_maxbytes 25000000
kernel/keys/root_maxkeys 1000000
kernel/panic 10
kernel/panic_on_oops 1
vm/overcommit_memory 1
vm/panic_on_oom 0
END
  # firewalld loads modules when it starts and may unload them when it stops.
  for program in modprobe rmmod; do
    if path=$(command -v "$program"); then mount --bind /bin/true "$path"; fi
  done
  # The kubelet reads the mount table, where hidden cgroup mounts would still be listed.
  umount --recursive --lazy /sys
  mount -t sysfs -o ro sysfs /sys
}

mount_cgroups() {
  if [ -z "$HIERARCHIES" ]; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    # In v2, a cgroup that holds processes cannot hand controllers down.
    mkdir /sys/fs/cgroup/init
    echo $$ >/sys/fs/cgroup/init/cgroup.procs
    for controller in $(cat /sys/fs/cgroup/cgroup.controllers); do
      echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control
    done
    return
  fi
  mount -t tmpfs tmpfs /sys/fs/cgroup
  for hierarchy in $HIERARCHIES; do
    options=$hierarchy
    if grep -q ":name=$hierarchy:" /proc/self/cgroup; then options=none,name=$hierarchy; fi
    mkdir "/sys/fs/cgroup/$hierarchy"
    mount -t cgroup -o "$options" cgroup "/sys/fs/cgroup/$hierarchy"
  done
}

private_files
protect_kernel
mount_cgroups
# The kubelet needs shared mounts. unshare has already cut these off from the machine's.
mount --make-rshared /

"$(command -v sshd)" -f /run/lab/sshd_config -E "$lab/$name-sshd.log"
containerd --config /run/lab/containerd.toml >"$lab/$name-containerd.log" 2>&1 &
retry test -S /run/containerd/containerd.sock
retry ctr --namespace k8s.io images import "$lab/images.tar"
# A kubelet that finds no API server backs off for seconds.
retry test -e "$lab/api-is-up"
"$kubelet" --config /run/lab/kubelet.json --kubeconfig "$lab/kubeconfig" --node-ip "$address" \
  --housekeeping-interval 60s >"$lab/$name-kubelet.log" 2>&1 &

# The shell reaps orphans while it waits. Standard input closes when the lab's owner ends.
cat >/dev/null
exit
