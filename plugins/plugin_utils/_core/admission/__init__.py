"""Works out what OpenShift's SCCs and Kubernetes' Pod Security do with a pod."""
