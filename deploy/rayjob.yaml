# The study as a KubeRay job, for `kubectl apply -f`. It needs KubeRay 1.6 or later.
# See docs/guides/cluster-setup.md.
# Change the image, the bucket and the node selectors, and then build the image. The secret
# `perspectivist-s3` holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: perspectivist
spec:
  # KubeRay's autoscaler does not tell a driver what it may start, so the job reads this file.
  entrypoint: >-
    python -m ray_jobs.study --study paper --cluster deploy/rayjob.yaml
    --data-dir s3://my-bucket/data --out s3://my-bucket/runs/paper
  runtimeEnvYAML: |
    env_vars:
      MLFLOW_DISABLE_TELEMETRY: "true"
      HF_HUB_DISABLE_TELEMETRY: "1"
      TORCH_DISABLE_NATIVE_JIT: "1"
      AWS_METADATA_SERVICE_NUM_ATTEMPTS: "5"
      AWS_METADATA_SERVICE_TIMEOUT: "10"
  shutdownAfterJobFinishes: true  # Otherwise the cluster outlives the job.
  backoffLimit: 2  # If the head is lost, a new cluster resumes the run.
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}  # Ray does not start without a token. KubeRay gives each pod one.
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 180
      env:
        # A pod that finds no card is given up after 20 minutes, for another group. Ray waits 60.
        - {name: RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S, value: "1200"}
    headGroupSpec:
      serviceType: ClusterIP  # The dashboard is reached through `kubectl port-forward` alone.
      rayStartParams:
        num-cpus: "0"
        disable-usage-stats: "true"
      template:
        spec:
          containers:
            - &container
              name: ray
              image: registry.example.org/perspectivist:0.1.0
              envFrom:
                - secretRef: {name: perspectivist-s3}
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams:
          num-cpus: "8"
          resources: '"{\"cpu-worker\": 1}"'
        template:
          spec:
            containers:
              - <<: *container
                resources:
                  limits: {cpu: "8", memory: 32Gi}
      - groupName: a100
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: &one-card
          num-cpus: "8"
          num-gpus: "1"
          # The type lets a study ask for this group by itself, if the other brings no node.
          resources: '"{\"gpu-gigabytes:80\": 1, \"accelerator_type:A100\": 1}"'
        template:
          spec:
            nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
            tolerations: &gpu-taint
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers: &with-a-card
              - <<: *container
                resources:
                  limits: {cpu: "8", memory: 96Gi, nvidia.com/gpu: "1"}
      - groupName: h100
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams:
          <<: *one-card
          resources: '"{\"gpu-gigabytes:80\": 1, \"accelerator_type:H100\": 1}"'
        template:
          spec:
            nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
            tolerations: *gpu-taint
            containers: *with-a-card
