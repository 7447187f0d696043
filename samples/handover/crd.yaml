# For each cluster. An operator there would fill a Store from spec.copyFrom, and then set status.dataReady.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: stores.data.example.com
spec:
  group: data.example.com
  scope: Namespaced
  names: {kind: Store, plural: stores}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: string}
                copyFrom: {type: string, description: The cluster that has the data.}
            status:
              type: object
              properties:
                dataReady: {type: boolean}
