# The image of deploy/rayjob.yaml. From the root of the checkout:
#     docker build -f deploy/Dockerfile -t REGISTRY/perspectivist:0.1.0 .
# torch's wheel brings CUDA 13 with it, so the image needs none, and the node only a driver.
FROM rayproject/ray:2.61.0-py311-cpu
# Google's Kubernetes Engine mounts the driver at this path.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64
WORKDIR /home/ray/perspectivist
COPY --chown=ray pyproject.toml requirements-dev.txt README.md LICENSE ./
COPY --chown=ray perspectivist perspectivist
COPY --chown=ray ray_jobs ray_jobs
COPY --chown=ray dashboards dashboards
COPY --chown=ray deploy deploy
RUN pip install --no-cache-dir -c requirements-dev.txt ".[tabfm]"
