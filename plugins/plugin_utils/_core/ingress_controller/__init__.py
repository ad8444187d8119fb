"""Shards as OpenShift 4 IngressControllers, and the pods that the ingress operator makes of them."""
