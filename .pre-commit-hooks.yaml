---
- id: berth-check
  name: berth check
  description: Finds port conflicts in manifests, Helm charts and kustomize folders.
  language: python
  entry: berth check
  # A conflict takes two, and the other file may be unchanged, so the hook checks whole paths. Name them in `args`,
  # with --snapshot or --platform: with neither, the cluster is taken for OpenShift.
  pass_filenames: false
  args: [.]
  files: \.(ya?ml|json|tpl|tgz)$
