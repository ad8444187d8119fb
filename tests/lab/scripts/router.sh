#!/bin/sh
# A stand-in for the OpenShift 4.9 router: the same variables and sockets, and no routes.
# One HAProxy carries the traffic. A second plays the router process's own listener for health and metrics.
set -eu

fail() {
  echo "error: $*" >&2
  exit 1
}

read_settings() {
  stats_port=${STATS_PORT:-0} listen_address=${ROUTER_LISTEN_ADDR:-}
  while [ $# -gt 0 ]; do
    case $1 in
      --stats-port=*) stats_port=${1#*=} ;;
      --listen-addr=*) listen_address=${1#*=} ;;
      --stats-port) stats_port=$2 && shift ;;
      --listen-addr) listen_address=$2 && shift ;;
    esac
    shift
  done
  [ -z "$listen_address" ] || stats_port=${listen_address##*:}
  if [ -n "${ROUTER_SERVICE_NAME:-}" ] && [ -z "${ROUTER_SERVICE_NAMESPACE:-}" ]; then
    fail "ROUTER_SERVICE_NAMESPACE is required when ROUTER_SERVICE_NAME is set"
  fi
  SHARD=${ROUTER_SERVICE_NAME:-public}
  [ -z "${STATS_USERNAME_FILE:-}" ] || STATS_USERNAME=$(cat "$STATS_USERNAME_FILE")
  [ -z "${STATS_PASSWORD_FILE:-}" ] || STATS_PASSWORD=$(cat "$STATS_PASSWORD_FILE")
  STATS_LOGIN=
  [ -z "${STATS_USERNAME:-}" ] || [ -z "${STATS_PASSWORD:-}" ] || STATS_LOGIN=required
}

join_pem() {
  for file; do
    [ -s "$file" ] || fail "no certificate or key at $file"
    cat "$file"
    echo
  done
}

find_certificate() {
  if [ -n "${DEFAULT_CERTIFICATE_PATH:-}" ]; then
    join_pem "$DEFAULT_CERTIFICATE_PATH"
  elif [ -n "${DEFAULT_CERTIFICATE_DIR:-}" ]; then
    join_pem "$DEFAULT_CERTIFICATE_DIR/tls.crt" "$DEFAULT_CERTIFICATE_DIR/tls.key"
  else
    fail "no certificate: set DEFAULT_CERTIFICATE_PATH or DEFAULT_CERTIFICATE_DIR"
  fi >"$STATE/default.pem"
}

choose_sockets() {
  HTTP_PORT=${ROUTER_SERVICE_HTTP_PORT:-80} HTTPS_PORT=${ROUTER_SERVICE_HTTPS_PORT:-443}
  SNI=127.0.0.1:${ROUTER_SERVICE_SNI_PORT:-10444} NO_SNI=127.0.0.1:${ROUTER_SERVICE_NO_SNI_PORT:-10443}
  [ "${STAND_IN_HAND_OFF:-}" != unix ] || SNI=$STATE/sni.sock NO_SNI=$STATE/no-sni.sock
  FAMILIES=${ROUTER_IP_V4_V6_MODE:-v4}
  case $FAMILIES in v4 | v6 | v4v6) ;; *) FAMILIES=v4 ;; esac

  HAPROXY_STATS_PORT= METRICS_ADDRESS=
  if [ "$stats_port" = 0 ]; then
    HAPROXY_STATS_PORT=1936
  elif [ "${ROUTER_METRICS_TYPE:-}" = haproxy ]; then
    [ "$stats_port" != -1 ] || fail "cannot listen on port -1"
    METRICS_ADDRESS=${listen_address:-:$stats_port}
    case $METRICS_ADDRESS in
      # Go listens on both families for any wildcard.
      ":$stats_port" | 0.0.0.0:*) [ ! -e /proc/net/if_inet6 ] || METRICS_ADDRESS=:::$stats_port ;;
      *) METRICS_ADDRESS=$(echo "$METRICS_ADDRESS" | tr -d '[]') ;;
    esac
  elif [ "$stats_port" != -1 ]; then
    HAPROXY_STATS_PORT=$stats_port
  fi
}

start_metrics() {
  METRICS_PEM=
  if [ -n "${ROUTER_METRICS_TLS_CERT_FILE:-}" ]; then
    METRICS_PEM=$STATE/metrics.pem
    join_pem "$ROUTER_METRICS_TLS_CERT_FILE" "${ROUTER_METRICS_TLS_KEY_FILE:-}" >"$METRICS_PEM"
  fi
  printf 'HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\nConnection: close\r\n\r\n' >"$STATE/500.http"
  haproxy -D -f /etc/router/metrics.cfg || fail "cannot listen on $METRICS_ADDRESS"
}

# Go's durations, such as 1m30s. Anything else counts as none.
seconds() {
  echo "$1" | grep -Eqx '([0-9.]+(ms|s|m|h))+' || set -- 0s
  echo "$1" | sed 's/ms/\/1000+/g; s/s/+/g; s/m/*60+/g; s/h/*3600+/g; s/.*/BEGIN { print &0 }/' | awk -f -
}

shut_down() {
  trap '' TERM INT
  rm -f "$STATE/ready.sock"
  sleep "$(seconds "${ROUTER_GRACEFUL_SHUTDOWN_DELAY:-}")"
  if pid=$(cat "$STATE/traffic.pid" 2>/dev/null) && kill -USR1 "$pid"; then
    while kill -0 "$pid" 2>/dev/null; do sleep 0.05; done
  fi
  exit 0
}

# /dev/shm is writable for any user and under a read-only root, but it outlives a restart of the container.
STATE=$(mktemp -d -p /dev/shm)
export STATE SHARD STATS_LOGIN STATS_USERNAME STATS_PASSWORD FAMILIES HTTP_PORT HTTPS_PORT SNI NO_SNI
export HAPROXY_STATS_PORT METRICS_ADDRESS METRICS_PEM
trap shut_down TERM INT

read_settings "$@"
find_certificate
choose_sockets
haproxy -c -f /etc/router/traffic.cfg >/dev/null || fail "the certificate or a port cannot be used"
[ -z "$METRICS_ADDRESS" ] || start_metrics
# Like the real router, this one stays up and reports bad health when HAProxy cannot bind.
if haproxy -D -p "$STATE/traffic.pid" -f /etc/router/traffic.cfg; then
  echo "router $SHARD is serving"
else
  echo "error: HAProxy did not start" >&2
fi
sleep 2147483647 &
wait
