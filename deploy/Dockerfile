FROM python:3.14.11-slim-trixie AS build
WORKDIR /source
COPY requirements/run.txt requirements/
RUN python -m venv /opt/rxwatch
RUN /opt/rxwatch/bin/pip install --no-cache-dir --no-deps -r requirements/run.txt
COPY pyproject.toml README.md LICENSE ./
COPY monitor monitor
COPY trainer trainer
RUN /opt/rxwatch/bin/pip install --no-cache-dir --no-deps .
RUN cd / && /opt/rxwatch/bin/python -m monitor.models.int8.precompile

FROM python:3.14.11-slim-trixie
COPY --from=build /opt/rxwatch /opt/rxwatch
ENV PATH=/opt/rxwatch/bin:$PATH RXWATCH_METRICS_HOST=0.0.0.0 RXWATCH_METRICS_PORT=9464
USER 10001:10001
EXPOSE 9464
HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/healthz', timeout=5)"]
ENTRYPOINT ["rxwatch"]
CMD ["run"]
