# From the repository's root: docker build --file deploy/Dockerfile --tag tercet .
FROM python:3.13-slim-trixie

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git libgomp1 libseccomp2 nodejs \
    && rm -rf /var/lib/apt/lists/*

# The dependencies have a layer of their own, which outlasts a change to the code.
COPY pyproject.toml deploy/requirements.lock /src/
RUN python3 -m venv /opt/tercet \
    && /opt/tercet/bin/pip install --no-cache-dir --constraint /src/requirements.lock uv \
    && /opt/tercet/bin/uv pip install --no-cache --compile-bytecode --python /opt/tercet \
        --constraint /src/requirements.lock --requirements /src/pyproject.toml --all-extras

COPY README.md LICENSE /src/
COPY bot /src/bot
COPY roles /src/roles
COPY tools /src/tools
RUN /opt/tercet/bin/pip install --no-cache-dir --no-deps /src \
    && useradd --uid 10001 --home-dir /data --no-create-home tercet \
    && install --directory --owner tercet --group tercet --mode 700 /data /cache

ENV PATH=/opt/tercet/bin:$PATH TERCET_HOME=/data XDG_CACHE_HOME=/cache TERCET_MONITOR_ADDRESS=127.0.0.1:9464
USER 10001
WORKDIR /data
VOLUME ["/data", "/cache"]

HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python3", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tercet"]
CMD ["serve"]
