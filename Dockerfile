# This image has not been built by the project. docs/installing.md says how to run it.
FROM python:3.11-slim

COPY pyproject.toml README.md /source/
COPY service /source/service
COPY clients/python /source/clients/python
RUN pip install --no-cache-dir '/source[postgres]' \
    && useradd --uid 1000 turnlog \
    && install --directory --owner turnlog --mode 700 /data

USER 1000
VOLUME /data
# With no public URL, links would name the container's own address, which other machines cannot reach.
ENV TURNLOG_DATA=/data TURNLOG_HOST=0.0.0.0 TURNLOG_PUBLIC_URL=http://127.0.0.1:7421
EXPOSE 7420 7421
ENTRYPOINT ["turnlog"]
CMD ["serve"]
