# One run of a Sortal job on Kubernetes, for KubeRay 1.5.1 or later. Fill in each CHANGE-ME, then:
#   kubectl create -f kuberay.yaml
# docs/cluster.md says what it needs, and what has not been run.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  generateName: sortal-tags-
spec:
  entrypoint: python -m sortal tag s3://acme/reviews/ --tagger s3://acme/tagger --out s3://acme/tags
  shutdownAfterJobFinishes: true
  backoffLimit: 2
  rayClusterSpec:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {disable-usage-stats: "true"}
      template:
        spec:
          containers:
            - name: head
              image: &image CHANGE-ME/sortal@sha256:CHANGE-ME  # by digest, so that every node has the same packages
              envFrom: &credentials
                - secretRef: {name: sortal-s3}  # AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_DEFAULT_REGION
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 16
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker  # its node needs NVIDIA driver 580 or later
                image: *image
                envFrom: *credentials
                resources:
                  limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
