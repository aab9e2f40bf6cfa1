FROM python:3.11-slim-bookworm

# Pango typesets the PDFs, and the font draws Chinese in them.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-wqy-microhei tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home monitor \
    && install -d -o monitor -m 0700 /data \
    && install -d /models

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY monitor /src/monitor
COPY migrations /src/migrations
COPY templates /src/templates
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src

USER 10001
ENV MONITOR_HOME=/data PYTHONUNBUFFERED=1
WORKDIR /models
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-I", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["monitor"]
CMD ["serve", "--host", "0.0.0.0"]
