"""Where the cluster is and who berth is there, by kubectl's rules.

The `kubernetes` library's loader is not used: it lets the last file's current-context win, leaves keys in the
temporary folder and quotes tokens in its errors.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from .._core.model.findings import Finding, Refusal
from .._core.model.objects import Obj, decoded, entries, mapping

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
# kubernetes.core's variables, and the kubeconfig fields that they stand for.
_CLUSTER_VARIABLES = {
    "HOST": "server",
    "SSL_CA_CERT": "certificate-authority",
    "CA_CERT": "certificate-authority",
    "PROXY": "proxy-url",
}
_USER_VARIABLES = {
    "API_KEY": "token",
    "USERNAME": "username",
    "PASSWORD": "password",
    "CERT_FILE": "client-certificate",
    "KEY_FILE": "client-key",
}
_NAME_IT = "Set `berth_kubeconfig` or KUBECONFIG to the cluster's kubeconfig file. `plan` needs no cluster."


@dataclass(frozen=True)
class Target:
    """A kubeconfig's `cluster` and `user`, with absolute paths."""

    cluster: Obj = field(repr=False)
    user: Obj = field(repr=False)
    context: str = ""
    user_name: str = ""
    user_file: Path | None = None  # the kubeconfig that holds the user

    @property
    def url(self) -> str:
        server = str(self.cluster["server"]).rstrip("/")
        return server if "://" in server else f"https://{server}"

    @property
    def server(self) -> str:
        """The address for people, with no password and no path."""
        scheme, _, rest = self.url.partition("://")
        return f"{scheme}://{rest.partition('/')[0].rpartition('@')[2]}"


class LoginFailed(Exception):
    """A credential plugin gave no credentials. The message says why."""


def cluster_refusal(cause: str, fix: str) -> Refusal:
    return Refusal(Finding("cluster", "error", "", cause, fix))


def find_target(kubeconfig: str | None, context: str | None, environ: Mapping[str, str]) -> Target:
    """Finds the cluster and the user, from the kubeconfig and the K8S_AUTH_* variables. Raises Refusal."""
    given = {name.removeprefix("K8S_AUTH_"): value for name, value in environ.items() if name.startswith("K8S_AUTH_")}
    given = {name: value for name, value in given.items() if value}
    cluster = {key: given[name] for name, key in _CLUSTER_VARIABLES.items() if name in given}
    user = {key: given[name] for name, key in _USER_VARIABLES.items() if name in given}
    if verify := given.get("VERIFY_SSL") or given.get("VALIDATE_CERTS"):
        cluster["insecure-skip-tls-verify"] = "true" if verify.lower() in ("0", "no", "false", "off", "n", "f") else ""
    named = kubeconfig or given.get("KUBECONFIG") or environ.get("KUBECONFIG")
    context = context or given.get("CONTEXT")
    home = environ.get("HOME", "")
    paths = [_expanded(path, home) for path in (named or "~/.kube/config").split(os.pathsep) if path]
    files = [path for path in paths if (named or home) and os.path.exists(path)]
    if "server" in cluster and not (kubeconfig or given.get("KUBECONFIG") or context) and (user or not files):
        base = Target({}, {})
    elif files:
        base = _from_files(files, context)
    elif named:
        raise cluster_refusal(f"the kubeconfig {' or '.join(map(str, paths))} does not exist", _NAME_IT)
    elif environ.get("KUBERNETES_SERVICE_HOST") and (_SERVICE_ACCOUNT / "token").exists():
        base = _in_cluster(environ)
    else:
        raise cluster_refusal("no kubeconfig was given, and there is none at ~/.kube/config", _NAME_IT)
    kept = {key: value for key, value in base.cluster.items() if key.removesuffix("-data") not in cluster}
    target = replace(base, cluster=kept | cluster, user=_user(base.user, user, given))
    if not target.cluster.get("server"):
        raise cluster_refusal("the kubeconfig's cluster has no server", _NAME_IT)
    return target


def file_content(section: Obj, key: str) -> bytes:
    """Returns what a kubeconfig gives under `KEY-data`, or else in the file that `KEY` names."""
    if section.get(f"{key}-data"):
        return decoded(str(section[f"{key}-data"]))
    try:
        return Path(section[key]).read_bytes() if section.get(key) else b""
    except OSError as error:
        cause = f"the {key} file {section[key]} cannot be read: {error.strerror}"
        raise cluster_refusal(cause, "Correct the path in the kubeconfig or in K8S_AUTH_*.") from None


def _user(of_kubeconfig: Obj, login: Obj, given: Mapping[str, str]) -> Obj:
    """Returns the user to log in as.

    A login from K8S_AUTH_* replaces the kubeconfig's, but not the narrower identity that it is told to act as.
    """
    acting_as = {key: value for key, value in of_kubeconfig.items() if str(key).partition("-")[0] == "as"}
    if "IMPERSONATE_USER" in given:
        acting_as["as"] = given["IMPERSONATE_USER"]
    if "IMPERSONATE_GROUPS" in given:
        acting_as["as-groups"] = [group.strip() for group in given["IMPERSONATE_GROUPS"].split(",")]
    return (login or of_kubeconfig) | acting_as


def _expanded(path: str, home: str) -> Path:
    return Path(home + path[1:] if path.startswith("~/") else path).absolute()


def _in_cluster(environ: Mapping[str, str]) -> Target:
    host, port = environ["KUBERNETES_SERVICE_HOST"], environ.get("KUBERNETES_SERVICE_PORT", "443")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Target(
        {"server": server, "certificate-authority": str(_SERVICE_ACCOUNT / "ca.crt")},
        {"tokenFile": str(_SERVICE_ACCOUNT / "token")},
    )


def _from_files(files: list[Path], context: str | None) -> Target:
    found: dict[str, dict[str, Obj]] = {"context": {}, "cluster": {}, "user": {}}
    user_files: dict[str, Path] = {}
    for path in files:
        config = read_kubeconfig(path)
        user_files = {str(entry.get("name")): path for entry in entries(config, "users")} | user_files
        context = context or str(config.get("current-context") or "")
        for section, by_name in found.items():
            for entry in entries(config, section + "s"):
                by_name.setdefault(str(entry.get("name")), _anchored(mapping(entry, section), path.parent))
    source = " and ".join(map(str, files))
    if context not in found["context"]:
        cause = f"{source} has no context {context!r}" if context else f"{source} has no current context"
        known = ", ".join(sorted(found["context"]))
        raise cluster_refusal(cause, f"Set `berth_context` to one of: {known}." if known else _NAME_IT)
    chosen = found["context"][context or ""]
    for section in ("cluster", "user"):
        if chosen.get(section) and str(chosen[section]) not in found[section]:
            cause = f"context {context!r} names the {section} {chosen[section]!r}, which {source} does not have"
            raise cluster_refusal(cause, "Correct the kubeconfig, or choose another context with `berth_context`.")
    cluster, user = (found[section].get(str(chosen.get(section)), {}) for section in ("cluster", "user"))
    return Target(cluster, user, context or "", str(chosen.get("user")), user_files.get(str(chosen.get("user"))))


def _anchored(section: Obj, folder: Path) -> Obj:
    section = {
        key: str(folder / str(value)) if key in _FILE_KEYS and value else value for key, value in section.items()
    }
    command = str(mapping(section, "exec").get("command", ""))
    if os.sep in command:
        section["exec"] = {**section["exec"], "command": str(folder / command)}
    return section


def read_kubeconfig(path: Path) -> Obj:
    try:
        config = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except OSError as error:
        raise cluster_refusal(f"the kubeconfig {path} cannot be read: {error.strerror}", _NAME_IT) from None
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise cluster_refusal(f"the kubeconfig {path} is not valid YAML{place}", "Correct the file.") from None
    if not isinstance(config, dict | None):
        raise cluster_refusal(f"{path} is not a kubeconfig", _NAME_IT)
    return config or {}
