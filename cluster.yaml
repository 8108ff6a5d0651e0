# An elastic cluster on AWS, for `ray up cluster.yaml`. See docs/cluster.md.
# Change the region, and create the instance profile `perspectivist`, before you start it.
cluster_name: perspectivist
max_workers: 6  # The cap on what can be spent: over all groups together.
upscaling_speed: 4.0
idle_timeout_minutes: 3

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false  # An idle node is terminated, with its disk.

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-gpu
  container_name: perspectivist
  pull_before_run: false
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # It runs the driver and no trial.
    node_config:
      InstanceType: m6i.xlarge
      IamInstanceProfile: {Name: perspectivist}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
  cpu:
    min_workers: 0
    max_workers: 3
    resources: {CPU: 16, cpu-worker: 1}
    node_config: &worker
      InstanceType: m6i.4xlarge
      IamInstanceProfile: {Name: perspectivist}
      InstanceMarketOptions: {MarketType: spot}  # Remove this to rent on demand.
      BlockDeviceMappings: *disk
  a100:
    min_workers: 0
    max_workers: 2
    # Both sizes of A100 report the same type, so the size is a resource of its own.
    resources: {CPU: 96, GPU: 8, "accelerator_type:A100": 1, "gpu-gigabytes:80": 1}
    labels: {ray.io/accelerator-type: A100}
    node_config:
      <<: *worker
      InstanceType: p4de.24xlarge
  h100:
    min_workers: 0
    max_workers: 1
    resources: {CPU: 192, GPU: 8, "accelerator_type:H100": 1, "gpu-gigabytes:80": 1}
    labels: {ray.io/accelerator-type: H100}
    node_config:
      <<: *worker
      InstanceType: p5.48xlarge

file_mounts:
  ~/perspectivist: .
rsync_exclude: [.git]
rsync_filter: [.gitignore]

# Left out, these three would install a nightly Ray and open the dashboard on every interface.
setup_commands:
  - cd ~/perspectivist && pip install -c requirements-dev.txt ".[tabfm]"
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --object-manager-port=8076 --disable-usage-stats
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
head_setup_commands: []
worker_setup_commands: []
