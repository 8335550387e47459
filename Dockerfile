# A server without TensorFlow. See docs/deployment.md.
FROM python:3.14-slim
WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --no-deps --requirement requirements-server.txt .

USER 65534
ENV ZOO_MODELS=/models
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8501/readyz')"]
CMD ["zoo", "serve", "--host", "0.0.0.0", "--port", "8501"]
