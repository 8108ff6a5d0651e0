# The fields of KubeRay's RayJob (ray.io/v1) that deploy/rayjob.yaml uses, with the names and types
# of KubeRay's API. It is not KubeRay's own schema: it refuses any other field, and demands a token.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  count: {type: integer, minimum: 0}
  strings: {type: object, additionalProperties: {type: string}}
additionalProperties: false
required: [apiVersion, kind, metadata, spec]
properties:
  apiVersion: {const: ray.io/v1}
  kind: {const: RayJob}
  metadata: {required: [name]}
  spec:
    additionalProperties: false
    required: [entrypoint, rayClusterSpec]
    properties:
      entrypoint: {type: string}
      runtimeEnvYAML: {type: string}
      shutdownAfterJobFinishes: {type: boolean}
      backoffLimit: {$ref: "#/$defs/count"}
      rayClusterSpec:
        additionalProperties: false
        required: [rayVersion, authOptions, headGroupSpec]
        properties:
          rayVersion: {type: string}
          authOptions: {const: {mode: token}}
          enableInTreeAutoscaling: {type: boolean}
          autoscalerOptions:
            additionalProperties: false
            properties:
              version: {enum: [v1, v2]}
              idleTimeoutSeconds: {$ref: "#/$defs/count"}
              env: {type: array, items: {$ref: "#/$defs/strings", required: [name, value]}}
          headGroupSpec:
            additionalProperties: false
            required: [template]
            properties:
              serviceType: {enum: [ClusterIP, NodePort, LoadBalancer]}
              rayStartParams: {$ref: "#/$defs/strings"}
              template: {type: object}
          workerGroupSpecs:
            type: array
            items:
              additionalProperties: false
              required: [groupName, minReplicas, maxReplicas, template]
              properties:
                groupName: {type: string}
                replicas: {$ref: "#/$defs/count"}
                minReplicas: {$ref: "#/$defs/count"}
                maxReplicas: {$ref: "#/$defs/count"}
                rayStartParams: {$ref: "#/$defs/strings"}
                template: {type: object}
