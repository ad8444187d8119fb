"""The load balancer in front of the routers: its frontends, and the servers behind each during a change."""
