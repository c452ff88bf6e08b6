# A Sortal cluster on AWS for Ray's launcher. Fill in each CHANGE-ME, then: ray up cluster.yaml
# docs/cluster.md says what it needs, and what has not been run.
cluster_name: sortal
auth_mode: token
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-gpu
  container_name: sortal

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 6}  # reads and publishes, so a refresh with nothing to compute starts no GPU
    node_config:
      InstanceType: m6i.2xlarge
      # AWS's newest base image for GPUs. PyPI's torch needs NVIDIA driver 580 or later, which Ray's default image lacks.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      # Your own group, which allows all traffic within itself, and SSH only from you. Ray's opens SSH to everyone.
      SecurityGroupIds: &group [CHANGE-ME-security-group]
      IamInstanceProfile: {Name: CHANGE-ME-head-profile}  # starts workers, passes them their role, and uses the bucket
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
  gpu:
    min_workers: 0
    max_workers: 16
    resources: {CPU: 8, GPU: 1}
    node_config:
      InstanceType: g6.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      ImageId: *image
      SecurityGroupIds: *group
      IamInstanceProfile: {Name: CHANGE-ME-worker-profile}  # reads and writes the bucket
      BlockDeviceMappings: *disk

file_mounts:
  ~/sortal: .
rsync_exclude: ["**/.git", "**/.venv"]
rsync_filter: [.gitignore]
cluster_synced_files: []

# The head chooses each package's version once. Workers get its list with the folder, however much later they start.
setup_commands: []  # in place of Ray's own, which may install a nightly build
head_setup_commands:
  - pip install "ray[default]==2.61.0" boto3 ~/sortal
  - pip list --format=freeze --exclude sortal > ~/sortal/versions.txt
worker_setup_commands:
  - pip install --constraint ~/sortal/versions.txt ~/sortal

head_start_ray_commands:  # the dashboard is reached through `ray dashboard cluster.yaml`, which tunnels over SSH
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
