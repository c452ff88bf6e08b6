"""`cluster.yaml` and `kuberay.yaml`, through the functions that Ray's launcher and autoscaler read them with."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import boto3
import pytest
import yaml
from moto import mock_aws
from support import ROOT

from sortal.jobs.cluster.placement import Capacity, Node

HEAD = Node(4, is_head=True)


@pytest.fixture
def launcher_config(monkeypatch):
    monkeypatch.chdir(ROOT)
    return yaml.safe_load((ROOT / "cluster.yaml").read_text())


def test_the_launcher_opens_no_port_and_keeps_the_image(launcher_config):
    from ray.autoscaler._private.aws.config import DEFAULT_AMI, bootstrap_aws
    from ray.autoscaler._private.util import prepare_config, validate_config

    with mock_aws():
        ec2 = boto3.client("ec2", region_name=launcher_config["provider"]["region"])
        group = ec2.create_security_group(GroupName="mine", Description="mine")["GroupId"]
        filled_in = yaml.safe_load(yaml.safe_dump(launcher_config).replace("CHANGE-ME-security-group", group))
        validate_config(config := prepare_config(filled_in))
        nodes = [kind["node_config"] for kind in bootstrap_aws(config)["available_node_types"].values()]
        rules = [rule for group in ec2.describe_security_groups()["SecurityGroups"] for rule in group["IpPermissions"]]
    assert [node["SecurityGroupIds"] for node in nodes] == [[group]] * 2
    assert not any(rule["IpRanges"] for rule in rules)
    assert {node["ImageId"] for node in nodes}.isdisjoint(DEFAULT_AMI.values())


def test_the_autoscaler_can_set_up_a_worker_with_the_heads_image_and_versions(launcher_config):
    from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig

    config = AutoscalingConfig(launcher_config, skip_content_hash=True)
    assert config.get_docker_config("gpu")["image"] == config.get_docker_config("head")["image"]
    versions = config.get_head_setup_commands()[-1].split()[-1]
    [install] = config.get_worker_setup_commands("gpu")
    assert f"--constraint {versions}" in install
    assert any(versions.startswith(f"{mount}/") for mount in launcher_config["file_mounts"])
    assert not any("ray-wheels" in command for command in config.get_head_setup_commands())  # nightly builds
    assert Capacity.with_config([HEAD], launcher_config).gpus == 16


def test_the_kinds_of_nodes_are_read_from_kubernetes(tmp_path, monkeypatch):
    from ray.autoscaler._private.kuberay import node_provider
    from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig

    from sortal.jobs.cluster import ray_internals

    spec = yaml.safe_load((ROOT / "kuberay.yaml").read_text())["spec"]["rayClusterSpec"]
    requests = []

    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"metadata": {"name": "weekly", "namespace": "acme"}, "spec": spec}).encode())

    certificate, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=api -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        defaults = (node_provider.KUBERAY_CRD_VER, f"127.0.0.1:{server.server_port}")
        monkeypatch.setattr(node_provider.url_from_resource, "__defaults__", defaults)  # it reads a pod's at import
        monkeypatch.setattr(node_provider, "load_k8s_secrets", lambda: ({}, certificate, None))
        monkeypatch.setenv("RAY_CLUSTER_NAME", "weekly")
        monkeypatch.setenv("RAY_CLUSTER_NAMESPACE", "acme")
        config = ray_internals.kuberay_config()
    assert requests == ["/apis/ray.io/v1/namespaces/acme/rayclusters/weekly"]
    assert AutoscalingConfig(config, skip_content_hash=True).get_node_type_configs()["gpu"].min_worker_nodes == 0
    assert Capacity.with_config([HEAD], config).addable == [Node(8, 1, 32 * 2**30, count=16)]
