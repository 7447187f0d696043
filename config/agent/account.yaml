apiVersion: v1
kind: ServiceAccount
metadata: {namespace: syncset-agent, name: syncset-agent}
