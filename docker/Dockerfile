FROM python:3.11-slim

# "yes" takes torch's CUDA build, for a GPU worker.
ARG CUDA=no

RUN apt-get update \
    && apt-get install -y --no-install-recommends make \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home dealtable \
    && install -d -o dealtable /data

WORKDIR /app
COPY . .
RUN PIP_NO_CACHE_DIR=1 UV_NO_CACHE=1 make install EXTRAS='[train]' CUDA="$CUDA"

ENV PATH=/app/.venv/bin:$PATH DEALTABLE_DATA_DIR=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER dealtable
VOLUME /data
EXPOSE 8000
CMD ["dealtable", "serve", "--host", "0.0.0.0"]
