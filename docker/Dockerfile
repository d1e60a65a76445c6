# From the repository's root: docker build -f docker/Dockerfile -t buddybird .
FROM python:3.11-slim-bookworm AS build
# PyPI's torch brings several GB of CUDA, which only an evaluation worker with a GPU has a use for.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PATH=/opt/buddybird/bin:$PATH PIP_NO_CACHE_DIR=1
COPY constraints.txt /source/
RUN python -m venv /opt/buddybird \
    && pip install --no-deps --index-url "$TORCH_INDEX" --constraint /source/constraints.txt torch
COPY . /source
RUN pip install --constraint /source/constraints.txt '/source[production]'

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home buddybird && install --directory --owner buddybird /cache
COPY --from=build /opt/buddybird /opt/buddybird
ENV PATH=/opt/buddybird/bin:$PATH \
    BUDDYBIRD_MODELS=/cache/models \
    BUDDYBIRD_HTTPS=true \
    BUDDYBIRD_LOG_JSON=true \
    BUDDYBIRD_LOG_LEVEL=INFO \
    HF_HOME=/cache/hub \
    NUMBA_CACHE_DIR=/cache/numba
USER 10001
WORKDIR /home/buddybird
EXPOSE 8000
ENTRYPOINT ["buddybird"]
CMD ["run", "web", "--bind", "0.0.0.0:8000"]
