# One image for `serve`, `worker` and every other command. See docs/deploying.md.
FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/chatapp \
    && /opt/chatapp/bin/pip install --no-cache-dir --constraint constraints.txt '.[s3]'

FROM python:3.13-slim
# The built-in model needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/chatapp chatapp \
    && install --directory --owner chatapp --group chatapp --mode 700 /var/lib/chatapp
COPY --from=build /opt/chatapp /opt/chatapp

ENV PATH=/opt/chatapp/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CHATAPP_DATA_DIR=/var/lib/chatapp/data \
    XDG_CACHE_HOME=/var/lib/chatapp/cache
USER 10001:10001
WORKDIR /var/lib/chatapp
VOLUME /var/lib/chatapp
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m CMD ["python", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); r = c.getresponse(); print(r.read().decode()); exit(r.status != 200)"]
ENTRYPOINT ["chatapp"]
CMD ["serve", "--host", "0.0.0.0"]
