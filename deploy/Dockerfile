# The image of deploy/rayjob.yaml. From the root of the checkout:
#     docker build -f deploy/Dockerfile -t REGISTRY/perspectivist:0.1.0 .
FROM rayproject/ray:2.61.0-py311-gpu
WORKDIR /home/ray/perspectivist
COPY --chown=ray pyproject.toml requirements-dev.txt README.md LICENSE ./
COPY --chown=ray perspectivist perspectivist
COPY --chown=ray ray_jobs ray_jobs
COPY --chown=ray dashboards dashboards
COPY --chown=ray deploy deploy
RUN pip install --no-cache-dir -c requirements-dev.txt ".[tabfm]"
