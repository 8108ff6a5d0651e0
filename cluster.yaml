# An elastic cluster on AWS, for `ray up cluster.yaml`. See docs/guides/cluster-setup.md.
# Before you start it, change the region and create the instance profiles of deploy/roles.yaml.
cluster_name: perspectivist
max_workers: 6  # The cap on what can be spent: over all groups together.
upscaling_speed: 4.0
idle_timeout_minutes: 3
auth_mode: token  # `ray up` makes ~/.ray/auth_token, and copies it to every node.

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false  # An idle node is terminated, with its disk.

auth:
  ssh_user: ubuntu

docker:
  # torch's wheel brings CUDA 13 with it, so the image needs none, and the machine only a driver.
  image: rayproject/ray:2.61.0-py311-cpu
  container_name: perspectivist
  pull_before_run: false
  run_options:
    - --ulimit nofile=65536:65536
    # Ray chooses NVIDIA's runtime on a machine with GPUs. These make that runtime pass them on.
    - --env NVIDIA_VISIBLE_DEVICES=all
    - --env NVIDIA_DRIVER_CAPABILITIES=compute,utility
    # For the autoscaler too. The reasons are in runtime_env.yaml.
    - --env TORCH_DISABLE_NATIVE_JIT=1
    - --env AWS_METADATA_SERVICE_NUM_ATTEMPTS=5
    - --env AWS_METADATA_SERVICE_TIMEOUT=10

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # It runs the driver and no trial.
    node_config:
      InstanceType: m6i.xlarge
      # EC2 looks up the region's current Deep Learning Base image. Without this, Ray takes one
      # with Ubuntu 18.04, whose driver cannot run CUDA 13.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      IamInstanceProfile: {Name: perspectivist-head}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 300, VolumeType: gp3}
  cpu:
    min_workers: 0
    max_workers: 3
    resources: {CPU: 16, cpu-worker: 1}
    node_config: &worker
      InstanceType: m6i.4xlarge
      ImageId: *image
      IamInstanceProfile: {Name: perspectivist-worker}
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

# Only what pip needs. Ray would read and copy all of a mounted checkout, with any data in it.
file_mounts:
  ~/perspectivist/perspectivist: perspectivist
  ~/perspectivist/ray_jobs: ray_jobs
  ~/perspectivist/dashboards: dashboards
  ~/perspectivist/pyproject.toml: pyproject.toml
  ~/perspectivist/requirements-dev.txt: requirements-dev.txt
  ~/perspectivist/README.md: README.md
  ~/perspectivist/LICENSE: LICENSE
rsync_exclude: [__pycache__]

# The head has the workers' image, so a wrong one stops `ray up` before any GPU is rented.
initialization_commands:
  - >-
    ls /usr/lib/x86_64-linux-gnu | grep -E '^libcuda[.]so[.](5[89]|[6-9][0-9])[0-9][.]' ||
    { echo 'This image has no NVIDIA driver of version 580 or later, which CUDA 13 needs.
    Set ImageId: see docs/guides/cluster-setup.md.'; false; }

# Left out, these three would install a nightly Ray and open the dashboard on every interface.
setup_commands:
  # The autoscaler's boto3 must match the botocore that the constraints name.
  - cd ~/perspectivist && pip install -c requirements-dev.txt ".[tabfm]" boto3==1.43.117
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
