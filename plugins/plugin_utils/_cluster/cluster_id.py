"""Which cluster a connection has reached."""

from __future__ import annotations

from .._core.inventory.settings import Settings
from .._core.model.existing import Existing
from .._core.model.objects import new_object, uid_of
from .._core.ports.lock import Binding
from .client import Api, suppress_status
from .lock import HOME


def cluster_reached(api: Api, cluster: Existing, settings: Settings) -> Binding:
    """Identifies the cluster that a connection has reached.

    A cluster's id is the UID of kube-system, which no rebuild keeps and no change of address alters.
    """
    anchor = None
    with suppress_status(403):
        anchor = cluster.get("Namespace", "", HOME) or api.find(new_object("v1", "Namespace", HOME))
    choices = {"kubeconfig": settings.kubeconfig, "context": settings.context}
    chosen_by = ", ".join(f"{name} {value}" for name, value in choices.items() if value)
    return Binding(uid_of(anchor), api.server, chosen_by, "")
