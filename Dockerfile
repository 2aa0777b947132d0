# Go cross-compiles, so an image for another platform needs no emulation.
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src

COPY go.mod go.sum ./
RUN go mod download

COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X github.com/larder/larder/internal/app.version=$VERSION" \
      -o /out/larder . \
    && mkdir /out/data

FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /out/larder /usr/local/bin/larder
COPY LICENSE /usr/share/doc/larder/LICENSE
# This image has no shell to make a directory with, so an empty one is copied in.
COPY --from=build --chown=65532:65532 /out/data /data

# By number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENV LARDER_LISTEN=0.0.0.0:8080 \
    LARDER_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/larder"]
CMD ["serve"]
