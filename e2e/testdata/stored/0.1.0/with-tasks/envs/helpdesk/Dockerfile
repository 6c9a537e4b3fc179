# The first stage runs on the builder's own CPU and compiles for the target, so neither amd64 nor arm64 needs emulation.
FROM --platform=$BUILDPLATFORM golang:1.26.8-bookworm AS build
ARG TARGETARCH
WORKDIR /src
COPY rea-source.tar.gz ./
RUN tar -xzf rea-source.tar.gz \
 && CGO_ENABLED=0 GOOS=linux GOARCH="$TARGETARCH" go build -trimpath -buildvcs=false -ldflags="-s -w" -o out/rea ./cmd/rea \
 && mkdir out/data

# AgentEnv checks readiness with python3 inside the container, and copies seed files to /data.
FROM python:3.13.7-slim-bookworm
COPY --from=build /src/out/rea /usr/local/bin/rea
COPY --from=build --chown=10001:10001 /src/out/data /data
COPY --chown=10001:10001 manifest.json evidence.json settings.json /env/
USER 10001:10001
ENV MCP_HOST=0.0.0.0 MCP_PORT=18765 ENVIRONMENT_NAME=helpdesk
EXPOSE 18765
CMD ["rea", "environment-serve", "/env/manifest.json", "--evidence", "/env/evidence.json", "--settings", "/env/settings.json"]
