"""Routers as other tools make them and the API server stores them."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

PASSWORD = "0ldPassw0rd"
F5 = "HOSTNAME HTTPS_VSERVER HTTP_VSERVER INTERNAL_ADDRESS PARTITION_PATH PASSWORD USERNAME VXLAN_GW_CIDR"


def node(name, **labels):
    made = new_object("v1", "Node", name)
    made["metadata"]["labels"] = {"kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": "", **labels}
    return made


def probe(path, port):
    request = {"host": "localhost", "path": path, "port": port, "scheme": "HTTP"}
    counts = {"failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1}
    return {"httpGet": request, "initialDelaySeconds": 10, **counts}


def oc_adm_router(name="router", ports=(80, 443, 1936), env=None, **pod):
    """The DeploymentConfig and the Service that 3.11 makes for a router with a certificate."""
    http, https, stats = ports
    labels = {"router": name}
    variables = {
        "DEFAULT_CERTIFICATE_DIR": "/etc/pki/tls/private",
        "DEFAULT_CERTIFICATE_PATH": "/etc/pki/tls/private/tls.crt",
        "ROUTER_CIPHERS": None,
        **{f"ROUTER_EXTERNAL_HOST_{setting}": None for setting in F5.split()},
        "ROUTER_EXTERNAL_HOST_INSECURE": "false",
        "ROUTER_EXTERNAL_HOST_PRIVKEY": "/etc/secret-volume/router.pem",
        "ROUTER_LISTEN_ADDR": f"0.0.0.0:{stats}",
        "ROUTER_METRICS_TLS_CERT_FILE": "/etc/pki/tls/metrics/tls.crt",
        "ROUTER_METRICS_TLS_KEY_FILE": "/etc/pki/tls/metrics/tls.key",
        "ROUTER_METRICS_TYPE": "haproxy",
        "ROUTER_SERVICE_HTTPS_PORT": str(https),
        "ROUTER_SERVICE_HTTP_PORT": str(http),
        "ROUTER_SERVICE_NAME": name,
        "ROUTER_SERVICE_NAMESPACE": "default",
        "ROUTER_SUBDOMAIN": None,
        "ROUTER_THREADS": "0",
        "STATS_PASSWORD": PASSWORD,
        "STATS_PORT": str(stats),
        "STATS_USERNAME": "admin",
        "EXTENDED_VALIDATION": "true",
    } | (env or {})
    secrets = {
        "metrics-server-certificate": ("router-metrics-tls", "/etc/pki/tls/metrics/"),
        "server-certificate": (f"{name}-certs", "/etc/pki/tls/private"),
    }
    declared = [{"containerPort": port, "hostPort": port, "protocol": "TCP"} for port in ports]
    declared[2]["name"] = "stats"
    container = {
        "name": "router",
        "image": "registry.example.com/openshift3/ose-haproxy-router:v3.11.286",
        "imagePullPolicy": "IfNotPresent",
        "env": [{"name": key} | ({"value": value} if value else {}) for key, value in variables.items()],
        "ports": declared,
        "livenessProbe": probe("/healthz", stats),
        "readinessProbe": probe("healthz/ready", stats),
        "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "volumeMounts": [{"name": key, "mountPath": at, "readOnly": True} for key, (_, at) in secrets.items()],
    }
    pod = {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "hostNetwork": True,
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "serviceAccount": "router",
        "serviceAccountName": "router",
        "terminationGracePeriodSeconds": 30,
        "volumes": [{"name": k, "secret": {"defaultMode": 420, "secretName": s}} for k, (s, _) in secrets.items()],
    } | pod
    rolling = {"intervalSeconds": 1, "maxSurge": 0, "maxUnavailable": "25%", "timeoutSeconds": 600}
    strategy = {"activeDeadlineSeconds": 21600, "resources": {}, "rollingParams": rolling, "type": "Rolling"}
    spec = {"replicas": 1, "selector": labels, "strategy": strategy, "test": False}
    spec["triggers"] = [{"type": "ConfigChange"}]
    spec["template"] = {"metadata": {"creationTimestamp": None, "labels": dict(labels)}, "spec": pod}
    served = [{"name": f"{port}-tcp", "port": port, "protocol": "TCP", "targetPort": port} for port in ports]
    service = new_object("v1", "Service", name, "default", spec={"selector": labels, "ports": served})
    service["metadata"]["annotations"] = {
        "prometheus.openshift.io/password": PASSWORD,
        "service.alpha.openshift.io/serving-cert-secret-name": "router-metrics-tls",
    }
    return [new_object("apps.openshift.io/v1", "DeploymentConfig", name, "default", spec=spec), service]


def plain_router(name="ingress-router", namespace="edge", image="quay.io/openshift/origin-haproxy-router:4.22", **more):
    """A Deployment as people write one by hand: its own labels and names, and few variables."""
    env = {"ROUTER_LISTEN_ADDR": "0.0.0.0:7936", "ROUTER_METRICS_TYPE": "haproxy", "ROUTER_SERVICE_NAME": "public"}
    env |= {"ROUTER_SERVICE_HTTP_PORT": "7080", "ROUTER_SERVICE_HTTPS_PORT": "7443"}
    ports = {"web": 7080, "https": 7443, "metrics": 7936}
    container = {
        "name": "haproxy",
        "image": image,
        "env": [{"name": key, "value": value} for key, value in env.items()],
        "ports": [{"name": key, "containerPort": port} for key, port in ports.items()],
        "readinessProbe": {"httpGet": {"path": "/healthz/ready", "port": "metrics"}, "periodSeconds": 1},
    } | more
    labels = {"app": name}
    template = {"metadata": {"labels": dict(labels)}, "spec": {"hostNetwork": True, "containers": [container]}}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "strategy": {"type": "Recreate"}, "template": template}
    return new_object("apps/v1", "Deployment", name, namespace, spec=spec)


def controller(name, status=None, **spec):
    namespace = "openshift-ingress-operator"
    return new_object("operator.openshift.io/v1", "IngressController", name, namespace, spec=spec, status=status or {})
