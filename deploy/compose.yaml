# A scheduler, workers and S3 on one machine. Its ports are published on loopback only, and the
# scheduler takes only TLS. docs/how-to/deploying.md has the commands.
name: cuebank

x-credentials: &credentials
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?Choose a key for the S3 server}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?Choose a secret for the S3 server}

x-dask: &dask
  image: cuebank:cpu
  restart: unless-stopped
  secrets: [ca.pem, cluster.pem, cluster.key]
  environment:
    <<: *credentials
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_EC2_METADATA_DISABLED: "true"
    HF_HUB_OFFLINE: "1"
    OMP_NUM_THREADS: ${CORES:-1}
    DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
    DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /run/secrets/ca.pem
    DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /run/secrets/cluster.pem
    DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: /run/secrets/cluster.key
    DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /run/secrets/cluster.pem
    DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: /run/secrets/cluster.key

services:
  scheduler:
    <<: *dask
    # Only one service may build a tag: two builds of it race, and one fails.
    build: { context: .., dockerfile: deploy/Dockerfile, target: cpu }
    command: dask scheduler --protocol tls --port 8786 --no-dashboard
    ports: ["127.0.0.1:8786:8786"]

  worker:
    <<: *dask
    pull_policy: never # the scheduler's build makes the image
    command: >
      dask worker tls://scheduler:8786 --nthreads 1 --no-nanny --memory-limit 0 --no-dashboard
      --resources CPU=1
    init: true # reaps a job's driver
    depends_on: [scheduler, s3]
    deploy: { replicas: "${WORKERS:-2}" }

  gpu-worker:
    <<: *dask
    profiles: [gpu]
    image: cuebank:gpu
    build: { context: .., dockerfile: deploy/Dockerfile, target: gpu }
    command: >
      dask worker tls://scheduler:8786 --nthreads 1 --no-nanny --memory-limit 0 --no-dashboard
      --resources GPU=1
    init: true
    depends_on: [scheduler, s3]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only S3 leaves the container, since the server's other ports ask for no key.
    command: >
      server -dir=/data -ip=127.0.0.1 -volume.max=0 -master.volumeSizeLimitMB=1024
      -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *credentials
    restart: unless-stopped
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["data:/data"]

volumes:
  data:

secrets:
  ca.pem: { file: certificates/ca.pem }
  cluster.pem: { file: certificates/cluster.pem }
  cluster.key: { file: certificates/cluster.key }
