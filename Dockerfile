ARG BASE=python:3.12-slim
FROM ${BASE}

WORKDIR /src
COPY requirements/run.txt requirements/run.txt
RUN pip install --no-cache-dir -r requirements/run.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 1000 thetalab \
    && install -d -o thetalab -m 700 /data

USER thetalab
WORKDIR /home/thetalab
ENV THETALAB_DATA_DIR=/data
RUN thetalab compile
VOLUME /data
EXPOSE 8050
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8050/healthz')"]
CMD ["thetalab", "serve", "--host", "0.0.0.0", "--no-browser"]
