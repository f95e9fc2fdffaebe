# Build from the root of a checkout: docker build -f deploy/worker.Dockerfile -t passk-worker .
# The base needs Node 20.18 or later on glibc: Temporal's library has no build for Alpine.
ARG BASE_IMAGE=node:22-bookworm-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /passk
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The last two steps leave what the package ships, with the libraries that it runs on.
RUN npm run build \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && mkdir /shipped && mv package.json node_modules dist sandbox-images api core examples docs /shipped

FROM ${BASE_IMAGE}
# Temporal's library reads the system's authorities, which slim images lack.
RUN test -s /etc/ssl/certs/ca-certificates.crt \
 || (mkdir -p /etc/ssl/certs && node -p 'tls.rootCertificates.join("\n")' > /etc/ssl/certs/ca-certificates.crt)
COPY --from=build /shipped /opt/passk
RUN ln -s /opt/passk/dist/passk.js /usr/local/bin/passk
EXPOSE 9464
ENTRYPOINT ["passk"]
CMD ["worker", "--listen", "0.0.0.0:9464"]
