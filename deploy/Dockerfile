FROM python:3.15-slim

# "train" includes "local". For studies and hosted models alone, leave it empty: that saves PyTorch's several GB.
ARG EXTRA=train
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY apps /source/apps
COPY config /source/config
COPY docs /source/docs
COPY static /source/static
COPY templates /source/templates
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRA:+[$EXTRA]}" \
    && rm -r /source \
    && useradd --create-home hedgelab \
    && install --directory --owner=hedgelab --mode=700 /data

USER hedgelab
WORKDIR /data
ENV HEDGELAB_HOME=/data HF_HOME=/data/models
ENTRYPOINT ["hedgelab"]
