# An agent, for the cluster that it runs in. It starts once the Secret syncset-agent-join has a join file as its key `join`.
# `syncset target add --agent` prints these manifests with names of their own, that Secret, and narrower rights. See docs/guides/join-a-cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - account.yaml
  - key.yaml
  - key-role.yaml
  - key-binding.yaml
  - binding.yaml
  - deployment.yaml
