# The agent keeps its key here. There is no data, so to apply this again leaves the key alone.
apiVersion: v1
kind: Secret
metadata: {namespace: syncset-agent, name: syncset-agent}
