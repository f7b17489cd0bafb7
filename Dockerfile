FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY build.js tsconfig.json ./
COPY src src
# COPY keeps the modes of the checkout, which may be private to its owner.
RUN npm run build && chmod -R a+rX package.json dist

FROM node:24-slim
# On a Node.js that rejects IPv6 addresses in certificates, draingate cannot reach the API server of an IPv6 cluster.
RUN node -e "process.exitCode = tls.checkServerIdentity('::1', { subject: {}, subjectaltname: 'IP Address:::1' }) ? 1 : 0" \
  || { echo "Node.js $(node --version) rejects IPv6 addresses in certificates, as 24.17 and 24.18 do: build with --pull" >&2; exit 1; }
WORKDIR /app
ENV NODE_ENV=production
# The bundle holds its libraries.
COPY --from=build /app/package.json ./
COPY --from=build /app/dist dist
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 10250 8080
ENTRYPOINT ["node", "dist/main.js"]
CMD ["serve"]
