# For `ray job submit --runtime-env runtime_env.yaml`, from the root of the checkout.
# The code travels with the job. Its dependencies are on the nodes already: see cluster.yaml.
working_dir: .
# Ray also leaves out whatever .gitignore names. Without the slash, a name matches at any depth.
excludes: ["/tests", "/docs", "/runs", "/data"]
env_vars:
  MLFLOW_DISABLE_TELEMETRY: "true"
  HF_HUB_DISABLE_TELEMETRY: "1"
  TOKENIZERS_PARALLELISM: "false"
