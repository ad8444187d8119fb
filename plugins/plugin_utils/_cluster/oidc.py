"""A kubeconfig's `oidc` auth provider. New tokens are saved at once, since a refresh may end the old refresh token."""

from __future__ import annotations

import base64
import json
import os
import shutil
import ssl
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

import yaml

from .._core.model.objects import Obj, dig, entries, mapping
from .kubeconfig import LoginFailed, file_content, read_kubeconfig
from .proxies import pool_for

with suppress(ImportError):  # `connect` says how to install it
    import urllib3

_MARGIN = 10  # seconds before its end from which a token counts as expired, as in client-go
_LOCK_WAIT = 10


def oidc_token(kubeconfig: Path, user: str, environ: Mapping[str, str], refused: str) -> tuple[str, float | None]:
    """Returns a valid ID token other than the refused one, and when it expires."""
    config = _provider_config(read_kubeconfig(kubeconfig), user)
    if not _is_usable(config, refused):
        with _locked(kubeconfig):
            # kubectl may have refreshed it in the meantime.
            whole = read_kubeconfig(kubeconfig)
            config = _provider_config(whole, user)
            if not _is_usable(config, refused):
                _refresh_and_save(whole, config, Path(os.path.realpath(kubeconfig)), environ)
    token = str(config["id-token"])
    return token, _expiry(token)


def _provider_config(kubeconfig: Obj, name: str) -> Obj:
    user = next((user for user in entries(kubeconfig, "users") if str(user.get("name")) == name), None)
    return mapping(user, "user", "auth-provider", "config")


def _is_usable(config: Obj, refused: str) -> bool:
    token = str(config.get("id-token") or "")
    is_valid = bool(token) and (_expiry(token) or 0) > time.time()
    return is_valid and (token != refused or not config.get("refresh-token"))


def _expiry(token: str) -> float | None:
    try:
        return float(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"]) - _MARGIN
    except (ValueError, LookupError, TypeError):
        return None


@contextmanager
def _locked(kubeconfig: Path) -> Iterator[None]:
    """Takes the lock file that kubectl takes to change a kubeconfig."""
    lock, deadline = Path(f"{kubeconfig}.lock"), time.monotonic() + _LOCK_WAIT
    while True:
        try:
            lock.touch(0, exist_ok=False)
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise LoginFailed(f"{lock} exists; delete it if no kubectl is running") from None
            time.sleep(0.1)
        except OSError as error:
            raise _cannot_save(kubeconfig, error) from None
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _refresh_and_save(whole: Obj, config: Obj, path: Path, environ: Mapping[str, str]) -> None:
    if not config.get("refresh-token"):
        raise LoginFailed("its id-token has expired, and it has no refresh-token")
    try:
        # The file is made first: a token that cannot be saved must not be asked for.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(shutil.copy2(path, folder))
            with draft.open("r+", encoding="utf-8") as file:
                old, new = dict(config), _new_tokens(config, environ)
                config.update(new)
                text = _with_tokens(path.read_text(encoding="utf-8", errors="replace"), old, new, whole)
                file.write(text)
                file.truncate()
            if os.geteuid() == 0:
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            os.replace(draft, path)
    except OSError as error:
        raise _cannot_save(path, error) from None
    if "id-token" not in new:
        raise LoginFailed("the identity provider gave no id_token; the login needs the scope `openid`")


def _with_tokens(text: str, old: Obj, new: Obj, whole: Obj) -> str:
    """Returns the file's own text with the new tokens in it, comments and all, where that says the same as `whole`."""
    for key, value in new.items():
        text = text.replace(str(old[key]), value) if old.get(key) else text
    try:
        if yaml.safe_load(text) == whole:
            return text
    except yaml.YAMLError:
        pass
    return yaml.safe_dump(whole, sort_keys=False)


def _new_tokens(config: Obj, environ: Mapping[str, str]) -> dict[str, str]:
    discovery = f"{str(config.get('idp-issuer-url', '')).rstrip('/')}/.well-known/openid-configuration"
    endpoint = str(_ask(config, environ, discovery)[1].get("token_endpoint") or "")
    if not endpoint:
        raise LoginFailed(f"{discovery} names no token_endpoint")
    client, secret = str(config.get("client-id", "")), str(config.get("client-secret") or "")
    grant = {"grant_type": "refresh_token", "refresh_token": str(config["refresh-token"])}
    # Providers take the client's name in the header or in the form, so Go tries one after the other.
    header = urllib3.make_headers(basic_auth=f"{quote_plus(client)}:{quote_plus(secret)}")
    status, answer = _ask(config, environ, endpoint, grant, header)
    if status != 200:
        form = grant | {"client_id": client} | ({"client_secret": secret} if secret else {})
        status, answer = _ask(config, environ, endpoint, form)
    if status != 200:
        raise LoginFailed(f"the identity provider refused the refresh-token ({status} {answer.get('error', '')})")
    found = {"id-token": dig(answer, "id_token"), "refresh-token": dig(answer, "refresh_token")}
    return {key: str(value) for key, value in found.items() if value}


def _ask(
    config: Obj, environ: Mapping[str, str], url: str, form: Obj | None = None, headers: Any = None
) -> tuple[int, Obj]:
    authority = file_content(config, "idp-certificate-authority").decode("ascii", "ignore")
    try:
        context = ssl.create_default_context(cadata=authority or None)
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
        with pool_for(url, {}, environ, context) as pool:
            options: Obj = {"fields": form, "encode_multipart": False} if form else {}
            response = pool.request(
                "POST" if form else "GET", url, headers=headers, timeout=30, retries=False, **options
            )
    except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
        raise LoginFailed(f"the identity provider cannot be reached: {error}") from None
    try:
        return response.status, mapping(json.loads(response.data))
    except ValueError:
        return response.status, {}


def _cannot_save(path: Path, error: OSError) -> LoginFailed:
    return LoginFailed(f"its id-token has expired, and a new one cannot be saved in {path}: {error.strerror}")
