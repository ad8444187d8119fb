namespace: agents
resources: [../base]
