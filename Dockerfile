FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY build.js tsconfig.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund
# COPY keeps the modes of the checkout, which may be private to its owner.
RUN chmod -R a+rX .

FROM node:24-slim
WORKDIR /app
ENV NODE_ENV=production
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 10250 8080
ENTRYPOINT ["node", "dist/main.js"]
CMD ["serve"]
