# One image for every process: a Spark driver and its executors need the same Python and packages.
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/entreval UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra spark --no-install-project
COPY README.md LICENSE ./
COPY core core
COPY spark spark
COPY jobs jobs
COPY services services
RUN uv sync --frozen --no-dev --extra spark --no-editable

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        curl fonts-noto-cjk libgomp1 openjdk-17-jre-headless procps \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner and mode from these folders.
RUN useradd --create-home --uid 10001 entreval \
    && install -d -o entreval -m 700 /data \
    && install -d -o entreval -m 755 /secrets
COPY --from=build /opt/entreval /opt/entreval
ENV SPARK_HOME=/opt/entreval/lib/python3.11/site-packages/pyspark
ENV PATH=/opt/entreval/bin:$SPARK_HOME/bin:$PATH \
    PYSPARK_PYTHON=/opt/entreval/bin/python \
    SPARK_WORKER_DIR=/home/entreval/spark \
    NUMBA_CACHE_DIR=/home/entreval/numba \
    ENTREVAL_DATA=/data \
    ENTREVAL_HOST=0.0.0.0
USER entreval
WORKDIR /home/entreval
EXPOSE 8000
CMD ["entreval", "serve"]
