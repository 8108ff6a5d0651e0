# For `ray job submit --runtime-env runtime_env.yaml`, from the root of the checkout.
# The code travels with the job. Its dependencies are on the nodes already: see cluster.yaml.
working_dir: .
# Ray also leaves out whatever .gitignore names. Without the slash, a name matches at any depth.
excludes: ["/tests", "/docs", "/runs", "/data"]
env_vars:
  MLFLOW_DISABLE_TELEMETRY: "true"
  HF_HUB_DISABLE_TELEMETRY: "1"
  TOKENIZERS_PARALLELISM: "false"
  # Or PyTorch sends some operations to Triton, which needs a C compiler. Ray's image has none.
  TORCH_DISABLE_NATIVE_JIT: "1"
  # Or a worker asks EC2 for its credentials once, and waits one second.
  AWS_METADATA_SERVICE_NUM_ATTEMPTS: "5"
  AWS_METADATA_SERVICE_TIMEOUT: "10"
