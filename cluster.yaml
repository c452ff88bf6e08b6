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
  security_group:  # Ray's own opens SSH to everyone
    GroupName: sortal
    IpPermissions:
      - IpProtocol: tcp
        FromPort: 22
        ToPort: 22
        IpRanges:
          - CidrIp: 192.0.2.0/24  # CHANGE-ME: the addresses that you work from

auth:
  ssh_user: ubuntu

docker:
  head_image: rayproject/ray:2.61.0-py311-cpu
  worker_image: rayproject/ray:2.61.0-py311-gpu
  container_name: sortal

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 6}  # reads and publishes, so a refresh with nothing to compute starts no GPU
    node_config:
      InstanceType: m6i.2xlarge
      IamInstanceProfile: {Name: CHANGE-ME}  # starts workers, passes them their role, and uses the bucket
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
      IamInstanceProfile: {Name: CHANGE-ME}  # shared storage is an S3 bucket, which this role reads and writes
      BlockDeviceMappings: *disk

file_mounts:
  ~/sortal: .
rsync_exclude: ["**/.git", "**/.venv", "**/runs"]
cluster_synced_files: []

setup_commands:  # in place of Ray's own, which may install a nightly build
  - pip install "ray[default]==2.61.0" ~/sortal

head_start_ray_commands:  # the dashboard is reached through `ray dashboard cluster.yaml`, which tunnels over SSH
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
