# From the root of a checkout: docker build --file deploy/Dockerfile --tag invoiceflow .
FROM python:3.11-slim-bookworm AS build
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/invoiceflow && /opt/invoiceflow/bin/pip install -r requirements.txt
COPY . .
RUN /opt/invoiceflow/bin/pip install --constraint requirements.txt ".[s3]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home --shell /usr/sbin/nologin invoiceflow \
    && install --directory --owner invoiceflow --group invoiceflow --mode 700 /data
COPY --from=build /opt/invoiceflow /opt/invoiceflow
ENV PATH=/opt/invoiceflow/bin:$PATH INVOICEFLOW_HOME=/data MALLOC_ARENA_MAX=2 PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["invoiceflow"]
CMD ["serve", "--host", "0.0.0.0"]
