# The kinds of a hub. Mounts are served only through an export.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - syncset.dev_bundles.yaml
  - syncset.dev_inventories.yaml
  - syncset.dev_syncchoices.yaml
  - syncset.dev_syncrollouts.yaml
  - syncset.dev_syncsets.yaml
  - syncset.dev_synctargets.yaml
  - syncset.dev_syncviews.yaml
