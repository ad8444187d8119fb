"""Each job as a function, with no Ansible. The actions and the command line are shells around these.

A job takes a `Workspace`, which is made from the inventory as plain data, and returns a `Result`: `planning.plan`,
`checking.preflight` and `audit`, `changing.install` and `uninstall`, and `discovering.discover`.
`outputs` lists the files that they write. `gating` and `asking` have the jobs that only the command has.
"""
